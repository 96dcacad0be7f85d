repo:
  namespace: flagman
  api: v1.0
