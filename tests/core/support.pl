:- module(support, [everywhere/2, error_of/2, printed/2, write_file/2, threads/1, wait_until/1]).
:- use_module(library(prolog_mr)).
:- meta_predicate everywhere(1, -), error_of(0, -), printed(0, -), wait_until(0).

% What call(Goal, Value) gives on each rank, as a set.
everywhere(Goal, Values) :-
    communicator_property(default, teams(Teams)),
    findall(Value,
            (   member(Rank-_, Teams),
                atom_concat(only_, Rank, Name),
                (   communicator_property(Other, teams(_)), Other == Name
                ->  true
                ;   create_communicator(Name, [Rank-1])
                ),
                map_reduce_maplist(answer(Goal), [x], [Value], [communicator(Name)])
            ),
            All),
    sort(All, Values).

:- meta_predicate answer(1, +, -).
answer(Goal, _, Value) :- call(Goal, Value).

error_of(Goal, Error) :-
    catch(( Goal, Error = none ), Error, true).

printed(Goal, Text) :-
    catch(Goal, Error, true),
    prolog:translate_message(Error, Lines, []),
    with_output_to(string(Text), print_message_lines(current_output, '', Lines)).

write_file(File, Text) :-
    setup_call_cleanup(open(File, write, Out), write(Out, Text), close(Out)).

threads(Count) :-
    aggregate_all(count, ( thread_property(Thread, status(running)), Thread \== gc ), Count).

wait_until(Goal) :-
    between(1, 2000, _),
    (   Goal
    ->  !
    ;   sleep(0.01), fail
    ).
