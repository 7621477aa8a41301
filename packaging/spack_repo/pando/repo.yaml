repo:
  namespace: pando
  api: v2.0
