:- module(prolog_mr_resume,
          [ resuming/7                  % +Directory, +Plan, +Reduce, +Data, +Options, -Journals,
                                        %   :Goal
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(option), [option/2]).
:- use_module(checkpoint).
:- use_module('../base/digest', [file_digest/2]).
:- use_module('../program/image', [program_hash/2]).
:- autoload('../files/parts', [source_files/2]).

:- meta_predicate resuming(+, +, +, +, +, -, 0).

/** <module> A job with a checkpoint
*/

%!  resuming(+Directory, +Plan, +Reduce, +Data, +Options:list, -Journals:pair, :Goal) is semidet.
%
%   Runs Goal with Journals bound to two option lists for run_plan/4: one
%   for the job, and one for a second pass over the same items.

resuming(Directory, Plan, Reduce, Data, Options, First-Second, Goal) :-
    Plan = plan(spec(Task, environment(_, Globals, Locals, _), _, _, _), Chunks, _, _, _),
    option(needs(Needs), Options),
    program_hash(Needs, Program),
    data_identity(Data, Chunks, Input),
    msort(Globals, Variables),
    with_checkpoint(Directory,
                    [ goals-(Task-Reduce), program-(Program-Variables-Locals), data-Input ],
                    Journal, Saved,
                    (   pass_options(first, Journal, Saved, First),
                        pass_options(second, Journal, Saved, Second),
                        Goal
                    )).

data_identity(_, Chunks, Identity), Chunks = [chunk(_, _, _, facts(Module:Name/Arity, _))] =>
    functor(Head, Name, Arity),
    program_hash([Module:Head], Hash),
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
    findall(Entry, ( member(Pass-Batch, Saved), member(Entry, Batch) ), Entries).

:- public record/3.

record(Pass, Journal, Entries) :-
    checkpoint_append(Journal, Pass-Entries).
