tern_add_module(workspace
    workspace.c
    workspace_cuda.cu)
