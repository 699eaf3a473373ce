_target_: gpu_walsh.formats.problem_files.Files
path: null
optimum: null  # a number, one for each instance, or satisfiable
format: null  # for a file that could be of two formats
maximize: null  # the format's own direction
