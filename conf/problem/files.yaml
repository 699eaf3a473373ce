_target_: gpu_walsh.formats.problem_files.Files
path: null
optimum: null  # a number, or satisfiable
