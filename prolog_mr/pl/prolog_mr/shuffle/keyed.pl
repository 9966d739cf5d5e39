:- module(prolog_mr_keyed,
          [ by_key/5                    % :Map, :Reduce, :Data, -Pairs, :Options
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/2, member/2, nth0/3]).
:- use_module(library(option), [option/2, select_option/3, select_option/4]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module('../job/job', [closure_call/4, run_job/5, with_communicator/3]).
:- use_module('../base/options', [check_options/2]).
:- use_module('../program/isolation', [unchanging/3]).
:- use_module('../base/origin', [error_origin/2]).
:- use_module('../job/reducers', [closure_indicator/3, reduce/3, reducer_kind/3]).
:- use_module('../team/batches', [closure_batch/3, slice_prefix/2]).
:- use_module(combiner, [with_combiner/5]).
:- use_module(shuffle).
:- autoload(checkpointed, [with_saved_pairs/8]).
:- autoload('../files/output', [with_output_directory/4, write_part/3]).

:- meta_predicate by_key(2, 2, :, -, :).

/** <module> A keyed job: one job maps into a shuffle, and a second reduces its groups
*/

%!  by_key(:Map, :Reduce, :Data, -Pairs:list, :Options) is det.
%
%   This is map_reduce_by_key/5. Options are those of with_shuffle/4 and of any job, and
%   `output(Directory)`, with which Pairs is the list of files written.

by_key(Map, Reduce, Data, Pairs, Module:Given) :-
    check_options(by_key, Given),
    closure_indicator(Map, 2, _),
    select_option(needs(Needs), Given, Plain, []),
    partitioner(Module, Plain, Options, PartitionerNeeds),
    append([[closure(Map, 2)], PartitionerNeeds, Needs], MapNeeds),
    reducer_kind(Reduce, Options, _),
    Job = job(Map, Reduce, Data, MapNeeds, [closure(Reduce, 2)|Needs], Options),
    (   option(output(Directory), Options)
    ->  with_output_directory(Directory, Staging, run(Job, files(Staging), _), Result)
    ;   run(Job, pairs, Result)
    ),
    Pairs = Result.

% The shuffle wants call(Goal, Key, Reducers, Index). The user may leave Reducers out.
partitioner(Module, Options0, Options, Needs) :-
    (   select_option(partitioner(Goal), Options0, Rest)
    ->  (   \+ takes(Module:Goal, 3),
            takes(Module:Goal, 2)
        ->  Options = [partitioner(prolog_mr_keyed:key_number(Module:Goal))|Rest],
            Needs = [closure(Module:Goal, 2)]
        ;   Options = [partitioner(Module:Goal)|Rest],
            Needs = [closure(Module:Goal, 3)]
        )
    ;   Options = Options0,
        Needs = []
    ).

takes(Closure, Extra) :-
    closure_indicator(Closure, Extra, Module:Name/Arity),
    functor(Head, Name, Arity),
    predicate_property(Module:Head, defined).

:- public key_number/4.

key_number(Goal, Key, _, Number) :-
    call(Goal, Key, Number).

run(Job, Destination, Result) :-
    Job = job(Map, Reduce, Data, MapNeeds, ReduceNeeds, Options),
    (   option(checkpoint(_), Options)
    ->  Rest = job(Replay, Reduce, Saved, MapNeeds, ReduceNeeds, Options),
        Goal = with_saved_pairs(Comm, Map, Data, MapNeeds, Options, Replay, Saved,
                                phases(Comm, Rest, Destination, Result))
    ;   Goal = phases(Comm, Job, Destination, Result)
    ),
    with_communicator(Options, Comm, Goal).

phases(Comm, Job, Destination, Result) :-
    Job = job(_, Reduce, _, _, _, Options),
    with_combiner(Reduce, Options, Combiner, Finish,
        with_shuffle(Comm, [combiner(Combiner)|Options], Shuffle,
            (   map_phase(Comm, Job, Combiner, Shuffle),
                reduce_phase(Comm, Job, Finish, Shuffle, Destination, Result)
            ))).

map_phase(Comm, job(Map, _, Data, MapNeeds, ReduceNeeds, Options), Combiner, Shuffle) :-
    (   Combiner = partial(_)
    ->  append([MapNeeds, ReduceNeeds], Needs)
    ;   Needs = MapNeeds
    ),
    unchanging(Map, 2, Isolated),
    run_job(Comm, emit(Isolated, Shuffle), Data, [posts(true), needs(Needs)|Options], _).

reduce_phase(Comm, job(_, _, _, _, Needs, JobOptions), Finish, Shuffle, Destination, Result) :-
    shuffle_parts(Shuffle, Parts),
    Options = [needs(Needs)|JobOptions],
    catch(reduce_to(Destination, Comm, Finish, Parts, Options, Result),
          Error,
          throw_first(Error, Comm, Finish, Parts, Options)).

reduce_to(pairs, Comm, Finish, Parts, Options, Pairs) :-
    run_job(Comm, reduce(Finish), parts(Parts), Options, Slices),
    append(Slices, Unsorted),
    keysort(Unsorted, Pairs).
reduce_to(files(Staging), Comm, Finish, Parts, Options0, _) :-
    findall(part(Where, =([Index-Reader])), nth0(Index, Parts, part(Where, Reader)), Files),
    select_option(item_time_limit(_), Options0, Options, none),     % An item is a whole file here.
    run_job(Comm, write(Finish, Staging), parts(Files), Options, _).

%   throw_first(+Error, +Comm, +Finish, +Parts, +Options)
%
%   A job raises the error of its first reducer that has one, but the sequential program raises
%   that of the smallest key. So try the smaller keys of all reducers before giving up.

throw_first(Error, Comm, Finish, Parts, Options) :-
    (   Parts = [_, _|_],
        error_origin(Error, origin(item(Key-Group), _, _, _, _))
    ->  (   is_list(Group)
        ->  maplist(part_below(Key), Parts, Suspects)
        ;   Suspects = Parts            % The item was a file, so the key is not known.
        ),
        catch(run_job(Comm, check(Finish), parts(Suspects), Options, _),
              Earlier,
              throw_first(Earlier, Comm, Finish, Parts, Options))
    ;   true
    ),
    throw(Error).

part_below(Key, part(Where, Reader), part(Where, prolog_mr_keyed:groups_below(Key, Reader))).

:- public groups_below/3.

groups_below(Bound, Reader, Below) :-
    call(Reader, Groups),
    findall(Key-Values, ( member(Key-Values, Groups), Key @< Bound ), Below),
    (   Below == []
    ->  !
    ;   true
    ).

                 /*******************************
                 *             TASKS            *
                 *******************************/

:- public
    task_batch/3, task_step/6, task_open/3, task_close/3, task_flush/1, reduced_pairs/3,
    groups_batch/5.

task_batch(emit(Map, Shuffle), Batch, emit(Then, Shuffle)) :-
    closure_batch(Map, Batch, Then).
task_batch(reduce(Reduce), prolog_mr_keyed:groups_batch(Batch), reduce(Then)) :-
    closure_batch(Reduce, Batch, Then).

groups_batch(Batch, Slice, Pairs, same, End) :-
    Slice = slice(All, From, Stop),
    slice_prefix(Slice, Groups),
    pairs_values(Groups, Lists),
    call(Batch, slice(Lists, From, Stop), Results, _, Reached),
    with_keys(Results, All, Pairs, Rest),
    (   Reached = reached(To, _)
    ->  End = reached(To, Rest)
    ;   End = Reached
    ).

with_keys([], Groups, [], Groups).
with_keys([Result|Results], [Key-_|Groups], [Key-Result|Pairs], Rest) :-
    with_keys(Results, Groups, Pairs, Rest).

task_step(emit(Map, Shuffle), Bindings, Item, Buffer, Buffer, \+ ( Goal, Emit, fail )) :-
    closure_call(Map, [Item, Key-Value], Bindings, Goal),
    emit_goal(Shuffle, Buffer, Key, Value, Emit).
task_step(reduce(Reduce), [Closure=Reduce|Bindings], Key-Values,
          Pairs-[Key-Reduced|Tail], Pairs-Tail,
          ( Goal -> true ; reduce_failed(Closure) )) :-
    closure_call(Reduce, [Values, Reduced], Bindings, Goal).
task_step(check(Reduce), [Closure=Reduce], _-Values, none, none, reduce(Closure, Values, _)).
task_step(write(Reduce, Staging), [Closure=Reduce, Directory=Staging], Index-Reader, none, none,
          write_part(Directory, Index, reduced_pairs(Closure, Reader))).

task_open(emit(_, Shuffle), Position, Buffer) => shuffle_buffer(Shuffle, Position, Buffer).
task_open(reduce(_), _, State) => State = Pairs-Pairs.
task_open(_, _, State) => State = none.

task_close(reduce(_), State, Value) => State = Value-[].
task_close(_, _, Value) => Value = none.

task_flush(emit(_, Shuffle)) => shuffle_flush(Shuffle).
task_flush(_) => true.

reduced_pairs(Reduce, Reader, Pairs) :-
    call(Reader, Groups),
    maplist(reduced_pair(Reduce), Groups, Pairs).

% A reducer gives '$keyed'(Given, Value) where the shuffle's key only stands for the real one.
reduced_pair(Reduce, Key-Values, Pair) :-
    reduce(Reduce, Values, Reduced),
    (   nonvar(Reduced),
        Reduced = '$keyed'(Given, Value)
    ->  Pair = Given-Value
    ;   Pair = Key-Reduced
    ).

reduce_failed(Reduce) :-
    closure_indicator(Reduce, 2, Indicator),
    throw(error(reduce_failed(Indicator), _)).
