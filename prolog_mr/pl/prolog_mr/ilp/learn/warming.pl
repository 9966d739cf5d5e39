:- module(prolog_mr_warming,
          [ warm_up/2                   % +Task, +Calls
          ]).
:- use_module('../../../prolog_mr', [map_reduce_maplist/4]).
:- use_module('../coverage/spread', [local_workers/3]).
:- use_module(saturation, [mode_solution/2]).
:- use_module(task, [task_engine/2]).

/** <module> The costly calls of a bottom clause, on all workers
*/

:- public exhaust/2.

%!  warm_up(+Task, +Calls:list(pair)) is det.
%
%   Run each Recall-Goal of Calls, so that saturation finds its solutions in the
%   engine's memo. Only the workers of this process share that memo. An error is
%   left for saturation to meet in its turn.

warm_up(Task, Calls) :-
    task_engine(Task, Engine),
    (   local_workers(Engine, Options, _)
    ->  map_reduce_maplist(exhaust, Calls, _, [chunk_size(1)|Options])
    ;   true
    ).

exhaust(Recall-Goal, done) :-
    catch(forall(mode_solution(Recall, Goal), true), error(_, _), true).
