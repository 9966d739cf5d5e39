:- module(prolog_mr_errands,
          [ errand/3                    % +Rank, :Goal, -Answer
          ]).
:- use_module('../base/wire', [pack/2, unpack/2]).
:- use_module(link, [node/2]).

:- meta_predicate errand(+, 1, -).

/** <module> Errands: brief goals on another rank, which may come to nothing

An errand is one message each way. The controller there runs it at once, so no
thread has to wake. It does so in an engine, which has flags and global
variables of its own.
*/

%!  errand(+Rank:nonneg, :Goal, -Answer) is semidet.
%
%   Runs call(Goal, Answer) once on another Rank. Fails if Goal cannot travel,
%   fails or raises an error, or if no answer comes soon. Goal holds up the
%   controller, so it must be over soon, and wait for nothing.

errand(Rank, Goal, Answer) :-
    catch(pack(Goal, Request), error(cannot_travel(_), _), fail),
    catch(sig_atomic(node(controller:errand(Rank, Request), Reply)),
          error(python_unavailable(_), _),
          fail),
    string(Reply),
    unpack(Reply, answer(Answer)).

:- public run_errand/2.

run_errand(Request, Reply) :-
    (   is_engine(prolog_mr_errands)
    ->  true
    ;   engine_create(_, run_errands, _, [alias(prolog_mr_errands)])
    ),
    engine_post(prolog_mr_errands, Request, Reply).

run_errands :-
    repeat,
    engine_fetch(Request),
    (   catch(( unpack(Request, Goal), call(Goal, Answer), pack(answer(Answer), Reply) ), _, fail)
    ->  true
    ;   pack(none, Reply)
    ),
    engine_yield(Reply),
    fail.
