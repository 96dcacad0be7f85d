repo:
  namespace: flagman
  api: v2.0
