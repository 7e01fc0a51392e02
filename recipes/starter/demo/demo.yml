# `signoff demo` files this invented request when it starts.
seeds:
  - key: demo-1
    requester: UREQUESTER
    input: {item: A keyboard, amount: 120}
