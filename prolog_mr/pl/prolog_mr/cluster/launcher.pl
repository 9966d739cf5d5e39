:- module(prolog_mr_launcher,
          [ launched/0
          ]).
:- use_module(library(lists), [member/2]).
:- autoload(link, [node/2]).

/** <module> Whether `mpiexec` or `srun` started this process
*/

%!  launched is semidet.
%
%   This is one of several processes that an outside launcher started.
%   Without any sign of one, Python is not asked, and so is not started.

launched :-
    (   get_flag('$prolog_mr_launched', true)
    ->  true
    ;   member(Variable, ['PMI_SIZE', 'OMPI_COMM_WORLD_SIZE', 'SLURM_STEP_NUM_TASKS']),
        getenv(Variable, Size),
        Size \== '1'
    ->  node(launched(), @(true)),
        set_flag('$prolog_mr_launched', true)
    ).
