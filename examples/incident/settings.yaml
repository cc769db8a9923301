cluster-lease:
  holdOnMassExpiry: true
