toolchain-resources:
  side: member
  namespace: toolchain-member
