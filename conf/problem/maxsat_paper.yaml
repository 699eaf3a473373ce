defaults:
  - maxsat
  - _self_

bits: 65
path: null  # files to use in place of generated instances
optimum: satisfiable
