tern_add_module(ensemble
    ensemble.c
    meeting.c)
