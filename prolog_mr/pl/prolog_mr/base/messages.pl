:- module(prolog_mr_messages, []).
:- use_module(origin, [error_origin/2]).

/** <module> The wording of the engine's errors
*/

:- multifile prolog:message//1, prolog:error_message//1.

prolog:message(Error) -->
    { \+ nb_current(prolog_mr_wording, true),
      error_origin(Error, Origin)
    },
    with_origin(Error, Origin).
prolog:message(prolog_mr(interrupted)) -->
    [ 'Interrupted' ].
prolog:message(prolog_mr(held(in_process(What)))) -->
    [ 'This job runs in the caller\'s process only. ' ],
    cannot_travel(What).
prolog:message(prolog_mr(held(in_order(Why)))) -->
    [ 'This job runs its items one after another, in the calling thread, because ' ],
    in_order(Why).

with_origin(Error, Origin, Lines, Tail) :-
    setup_call_cleanup(
        nb_setval(prolog_mr_wording, true),
        once(prolog:translate_message(Error, Lines, Rest)),
        nb_delete(prolog_mr_wording)),
    origin(Origin, Rest, Tail).

origin(origin(Item, Position, Rank, Communicator, Backtrace)) -->
    [ nl, 'Raised' ],
    item(Item, Position),
    [ ' on rank ~w'-[Rank] ],
    (   { Communicator == none }
    ->  []
    ;   [ ' of communicator ~q'-[Communicator] ]
    ),
    backtrace(Backtrace).

item(none, _) --> [].
item(item(Item), none) --> !, [ ' on item ' ], term(Item), [ ',' ].
item(item(Item), Position) --> [ ' on item ~d, '-[Position] ], term(Item), [ ',' ].

backtrace([]) -->
    [].
backtrace([Predicate-Location|Frames]) -->
    [ nl, '    in ' ],
    indicator(Predicate),
    (   { source_place(Location, Predicate, Place) }
    ->  [ ' at ', url(Place) ]
    ;   []
    ),
    backtrace(Frames).

% Another rank got its clauses without their source, but the caller has that.
source_place(File:Line, _, File:Line).
source_place(unknown, Predicate, File:Line) :-
    strip_module(user:Predicate, Module, Name/Arity),
    Module \== system,
    current_predicate(Module:Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(Module:Head, file(File)),
    predicate_property(Module:Head, line_count(Line)).

term(Term) -->
    [ '~W'-[Term, [quoted(true), max_depth(10), portray(true), spacing(next_argument)]] ].

indicator(user:Indicator) --> !, [ '~q'-[Indicator] ].
indicator(Indicator) --> [ '~q'-[Indicator] ].

prolog:error_message(map_failed(Map, Item)) -->
    [ 'map ' ], indicator(Map), [ ' failed on ' ], term(Item),
    [ nl, 'Pass on_failure(skip) to leave such items out.' ].
prolog:error_message(reduce_failed(Reduce)) -->
    [ 'reduce ' ], indicator(Reduce), [ ' failed' ].
prolog:error_message(script_failed(Goal)) -->
    [ 'script ' ], term(Goal), [ ' failed' ].
prolog:error_message(job_cancelled(Name)) -->
    [ 'The job on communicator ~q was cancelled'-[Name] ].
prolog:error_message(cannot_travel(What)) -->
    cannot_travel(What).
prolog:error_message(program_changed(Predicate)) -->
    [ 'The static predicate ' ], indicator(Predicate), [ ' was changed while the job ran' ].
prolog:error_message(data_file(Location, Rank, Message)) -->
    [ 'A data file did not load on rank ~d'-[Rank] ],
    (   { Location == unknown }
    ->  []
    ;   [ ', at ', url(Location) ]
    ),
    [ ':', nl ],
    prolog:translate_message(Message).
prolog:error_message(data_file_in_use(File, changed, Name)) -->
    !,
    [ '~w has changed since communicator ~q loaded it'-[File, Name], nl,
      'Delete that communicator first.' ].
prolog:error_message(data_file_in_use(File, Predicate, Name)) -->
    [ '~w would redefine '-[File] ], indicator(Predicate),
    [ ' under communicator ~q'-[Name], nl,
      'Delete that communicator first, or load the file into another module, as Module:File.' ].
prolog:error_message(file_differs(Path)) -->
    [ 'On another host, ~w is not the file that the caller has'-[Path] ].
prolog:error_message(cannot_start_processes(Why)) -->
    [ 'Cannot start the worker processes: ~w'-[Why], nl,
      'Run "prolog-mr doctor" to check the installation.' ].
prolog:error_message(processes_lost(Cause)) -->
    [ 'The worker processes were lost for good: ~w'-[Cause] ].
prolog:error_message(item_kills_process(Item, Cause)) -->
    [ 'Item ' ], term(Item), [ ' has ended three processes; the last time, ~w'-[Cause] ].
prolog:error_message(cannot_start_workers(Count)) -->
    [ 'The system has no room for ~D workers in one process'-[Count], nl,
      'Ask for fewer, or raise its limit on memory or threads (ulimit -v, ulimit -u).' ].
prolog:error_message(worker_ended(Name)) -->
    [ 'A goal ended its worker thread in communicator ~q'-[Name] ].
prolog:error_message(checkpoint(Directory, Cause)) -->
    [ 'The checkpoint in ~w '-[Directory] ], checkpoint(Cause).
prolog:error_message(ended_early(From-To)) -->
    [ 'Internal error: the job was found to be over without positions ~d to ~d'-[From, To] ].
prolog:error_message(committed_twice(Position)) -->
    [ 'Internal error: position ~d was done twice'-[Position] ].

in_order(transaction) -->
    [ 'no other thread can see into snapshot/1 or transaction/1.' ].
in_order(entangled) -->
    [ 'Map changes an item in place, or binds or changes something that its items share.' ].
in_order(reads_input(Called)) -->
    [ '~q reads the current input.'-[Called] ].
in_order(retracts(Predicate)) -->
    [ 'they retract clauses of ' ], indicator(Predicate), [ ' that were there before them.' ].
in_order(carries(global(Name))) -->
    !,
    [ 'one reads global variable ~q as another has left it.'-[Name] ].
in_order(carries(Predicate)) -->
    [ 'one reads ' ], indicator(Predicate), [ ' as another has left it.' ].
in_order(changes(Store)) -->
    [ 'they change a store that they share: ~q.'-[Store] ].

cannot_travel(state(system, Called)) -->
    !,
    [ '~q works on state that other processes do not have.'-[Called] ].
cannot_travel(state(Module, Called)) -->
    !,
    [ '~q may use state of module ~q that cannot be sent.'-[Called, Module], nl,
      'The hook prolog_mr:store/4 can save and restore it.' ].
cannot_travel(caller(Predicate)) -->
    !,
    indicator(Predicate), [ ' works on state that other processes do not have.' ].
cannot_travel(locale(Locale)) -->
    !,
    [ 'Another host does not have the locale ~w.'-[Locale] ].
cannot_travel(What) -->
    traveller(What),
    [ ' cannot travel to another process', nl,
      'Streams, clause references and other handles have meaning only where they were made.' ].

traveller(alias(Alias)) --> !, [ 'What ~q stands for'-[Alias] ].
traveller(global_variable(Name)) --> !, [ 'The value of global variable ~q'-[Name] ].
traveller(predicate(Predicate)) --> !, [ 'A clause of ' ], indicator(Predicate).
traveller(Blob) --> [ '~w'-[Blob] ].

checkpoint(in_use) -->
    [ 'is in use by another job' ].
checkpoint(stream) -->
    [ 'cannot serve a stream, which has no record of the items that were read', nl,
      'End the pipeline with save(Dir), and stream from those files.' ].
checkpoint(format) -->
    [ 'is damaged, or has a format that this version does not know', nl,
      'Remove it to start afresh.' ].
checkpoint(changed(Name)) -->
    [ 'is from other work: the ~w changed'-[Name], nl,
      'Remove it, or name another directory, to start afresh.' ].
