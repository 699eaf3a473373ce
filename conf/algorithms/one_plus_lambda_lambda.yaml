one_plus_lambda_lambda:
  _target_: gpu_walsh.algorithms.OnePlusLambdaLambda
  factor: 1.5
  most_offspring: 1024
