repo:
  namespace: perfvault
