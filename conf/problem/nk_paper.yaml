defaults:
  - nk
  - _self_

bits: 200
path: null  # files to use in place of generated instances
