:- module(prolog_mr_resume,
          [ resuming/7                  % +Directory, +Plan, +Goals, +Data, +Options, -Journals,
                                        %   :Goal
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/digest', [file_digest/2]).
:- use_module('../program/fingerprint', [fingerprint/3, predicate_hash/2]).
:- use_module(checkpoint).
:- autoload('../files/parts', [source_files/2]).
:- autoload(format_1, [format_1_identity/5]).

:- meta_predicate resuming(+, +, +, +, +, -, 0).

/** <module> A job with a checkpoint
*/

%!  resuming(+Directory, +Plan, +Goals, +Data, +Options:list, -Journals:pair, :Goal) is semidet.
%
%   Runs Goal with Journals bound to two option lists for run_plan/4: one
%   for the job, and one for a second pass over the same items. Goals is
%   map(Map, OnFailure, Kind, Reduce) or by_key(Map), with the user's closures.

resuming(Directory, Plan, Goals, Data, Options, First-Second, Goal) :-
    _{order:Order, reach:Reach, chunks:Chunks} :< Plan,
    get_dict(environment, Order, Environment),
    fingerprint(Reach, Environment, Program),
    data_identity(Data, Chunks, Input),
    with_checkpoint(Directory,
                    [ goals-Goals, data-Input, program-Program,
                      format_1-(prolog_mr_resume:format_1_identity(Plan, Goals, Data, Options))
                    ],
                    Journal, Saved,
                    (   pass_options(first, Journal, Saved, First),
                        pass_options(second, Journal, Saved, Second),
                        Goal
                    )).

data_identity(_, Chunks, Identity), Chunks = [chunk(_, _, _, facts(Predicate, _))] =>
    predicate_hash(Predicate, Hash),
    Identity = Chunks-Hash.
data_identity(Data, Chunks, Identity), Chunks = [chunk(_, _, _, reader(_, _))|_] =>
    strip_module(Data, _, Source),
    (   Source = parts(_)
    ->  Digests = []
    ;   source_files(Source, Paths),
        maplist(file_digest, Paths, Digests)
    ),
    length(Chunks, Count),
    Identity = files(Source, Count, Digests).
data_identity(_, Chunks, Identity) =>
    Identity = Chunks.

pass_options(Pass, Journal, Saved, [journal(prolog_mr_resume:record(Pass, Journal), Entries)]) :-
    findall(Entry, ( member(Pass-Batch, Saved), member(Entry, Batch) ), All),
    keysort(All, Ordered),
    without_overlaps(Ordered, 0, Entries).

% A job that was held half-way has started again, and recorded some positions twice.
without_overlaps([], _, []).
without_overlaps([(From-To)-Values|Later], Reached, Entries) :-
    (   From >= Reached
    ->  Entries = [(From-To)-Values|Rest],
        without_overlaps(Later, To, Rest)
    ;   without_overlaps(Later, Reached, Entries)
    ).

:- public record/3.

record(Pass, Journal, Entries) :-
    checkpoint_append(Journal, Pass-Entries).
