:- module(prolog_mr_stream,
          [ open_stream/2,              % +Prepared, -Id
            stream_items/2,             % +Id, -Items
            close_stream/1,             % +Id
            stream_digest/2             % +Prepared, -Hash
          ]).
:- use_module(library(option), [option/2]).
:- use_module('../../job/job', [with_communicator/3]).
:- use_module(cursor, [cursor_is_whole/1, cursor_items/3, open_cursor/5]).
:- use_module('../../base/digest', [digest_add/3, digest_end/2, digest_start/1]).
:- use_module(execute, [plan_branches/3]).
:- use_module(run, [make_run/2, new_run_id/1, release_all/1, run_id/2]).
:- use_module(runner, [conclude/4]).
:- use_module(window, [data_window/4]).

/** <module> A pipeline's items, on demand

The communicator is held only while a batch is computed, so whoever reads the
items may run other jobs in between. If worker processes were lost, the plan
starts again and what was already handed out is skipped.
*/

:- dynamic
    stream/3,                           % Id, Options, RecordOfPrepared
    reading/3,                          % Id, Cursor, ItemsRead
    given/3.                            % Id, Count, RecordOfDigest

%!  open_stream(+Prepared, -Id:integer) is det.

open_stream(Prepared, Id) :-
    get_dict(options, Prepared, Options),
    forall(option(checkpoint(Directory), Options),
           throw(error(checkpoint(Directory, stream), _))),
    new_run_id(Id),
    recordz(prolog_mr_stream, Prepared, Record),
    assertz(stream(Id, Options, Record)),
    digest_start(Digest),
    note_given(Id, 0, Digest).

%!  stream_items(+Id, -Items:list) is det.
%
%   Items are the next ones. At the end they are [], and the stream closes, as
%   it does on an error.

stream_items(Id, Items) :-
    next_items(Id, Items, _).

next_items(Id, Items, Hash) :-
    stream(Id, Options, _),
    make_run([id(Id), communicator(Communicator), options(Options)], Run),
    catch(with_communicator(Options, Communicator, batch(Run, Items)),
          Error,
          ( finish(Id, failed(Error)), throw(Error) )),
    given(Id, Count0, Record),
    instance(Record, Digest0),
    (   Items == []
    ->  digest_end(Digest0, Hash),
        finish(Id, digest(Hash))
    ;   digest_add(Items, Digest0, Digest),
        length(Items, Length),
        Count is Count0 + Length,
        note_given(Id, Count, Digest)
    ),
    !.

note_given(Id, Count, Digest) :-
    forget_given(Id),
    recordz(prolog_mr_stream, Digest, Record),
    assertz(given(Id, Count, Record)).

forget_given(Id) :-
    forall(retract(given(Id, _, Record)), erase(Record)).

batch(Run, Items) :-
    run_id(Run, Id),
    given(Id, Given, _),
    (   retract(reading(Id, Cursor, Given)),
        cursor_is_whole(Cursor)
    ->  Read0 = Given
    ;   start(Run, Cursor),
        Read0 = 0
    ),
    Skip is Given - Read0,
    after(Skip, Run, Cursor, Items),
    length(Items, Length),
    Read is Given + Length,
    assertz(reading(Id, Cursor, Read)).

start(Run, Cursor) :-
    run_id(Run, Id),
    retractall(reading(Id, _, _)),
    release_all(Id),
    stream(Id, _, Record),
    instance(Record, Prepared),
    get_dict(plan, Prepared, Plan),
    plan_branches(Run, Plan, Branches),
    open_cursor(Run, stream, Branches, 16, Cursor).

after(Skip, Run, Cursor, Items) :-
    (   cursor_items(Run, Cursor, Batch)
    ->  length(Batch, Length),
        (   Length =< Skip
        ->  Left is Skip - Length,
            after(Left, Run, Cursor, Items)
        ;   data_window(Batch, Skip, _, Items)
        )
    ;   Items = []
    ).

%!  close_stream(+Id) is det.
%
%   Free what the stream holds, unless it has closed itself.

close_stream(Id) :-
    finish(Id, stopped).

finish(Id, Outcome) :-
    forall(retract(stream(Id, _, Record)),
           ( instance(Record, Prepared),
             erase(Record),
             forget_given(Id),
             retractall(reading(Id, _, _)),
             release_all(Id),
             conclude(Prepared, Id, Outcome, _)
           )).

%!  stream_digest(+Prepared, -Hash:atom) is det.
%
%   Hash is that of all the items, which are read and dropped.

stream_digest(Prepared, Hash) :-
    setup_call_cleanup(open_stream(Prepared, Id),
                       once(( repeat, next_items(Id, Items, Hash), Items == [] )),
                       close_stream(Id)).
