repo:
  namespace: ksscan
  api: v2.0
