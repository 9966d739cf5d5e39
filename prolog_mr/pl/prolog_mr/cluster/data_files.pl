:- module(prolog_mr_data_files,
          [ load_data_files/4,          % :Files, +Ranks, +InUse, -Loaded
            forget_remote_files/0
          ]).
:- use_module(library(apply), [exclude/3, maplist/2, maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../program/changes').
:- use_module('../base/digest', [file_digest/2]).
:- use_module(loading, [load_checked/4]).
:- use_module('../base/process', [several_hosts/0, this_rank/1]).
:- use_module('../program/reach', [reachable/2]).
:- autoload(setup_log, [log_setup/3]).
:- autoload(link, [on_ranks_while/4]).
:- use_module(ranks, [on_ranks/3]).
:- autoload(recovery, [with_cluster/1]).
:- autoload(scripts, [with_replacements/2]).
:- autoload(shipping, [adopt/3, changed_here/1, has_predicate/2, may_have_drifted/1, ship/4]).
:- autoload('../base/wire', [portable/2]).

:- meta_predicate load_data_files(:, +, +, -).

/** <module> A communicator's data files

Another rank loads a file too, if it sees the same bytes as the caller in it
and in every file that it loads. A rank that does not is sent the caller's
predicates instead, like any other part of the program.
*/

:- dynamic
    loaded/4,                           % Module:File, Source, Digests, Changes
    loaded_on/2.                        % Module:File, Rank

%!  load_data_files(:Files, +Ranks:list(nonneg), +InUse:list(pair), -Loaded:list) is det.
%
%   Loaded lists the files as `Module:Path`. InUse are `Communicator-Loaded`
%   pairs, whose predicates must not be redefined.

load_data_files(Qualified, Ranks, InUse, Loaded) :-
    strip_module(Qualified, Module, Files),
    (   is_list(Files)
    ->  List = Files
    ;   List = [Files]
    ),
    maplist(resolve(Module), List, Loaded),
    exclude(this_rank, Ranks, Others),
    forall(member(File, Loaded), load_everywhere(File, Others, InUse)).

resolve(Module0, Qualified, Module:Path) :-
    strip_module(Module0:Qualified, Module, File),
    absolute_file_name(File, Path, [file_type(prolog), access(read)]).

%!  forget_remote_files is det.

forget_remote_files :-
    retractall(loaded_on(_, _)).

load_everywhere(File, Others, InUse) :-
    (   Others \== [],
        \+ several_hosts,
        \+ loaded(File, _, _, _),
        \+ in_use(InUse, _, _)
    ->  with_cluster(load_together(File, Others))
    ;   load_in_turn(File, Others, InUse)
    ).

% On one machine, with nothing to protect, no rank need wait for the caller.
load_together(File, Ranks) :-
    send_context(File, Ranks, []),
    Here = catch(load_here(File, []), error(Formal, Context), true),
    on_ranks_while(Ranks, try_to_load(File), Here, Answers),
    may_have_drifted(Ranks),
    (   nonvar(Formal)
    ->  throw(error(Formal, Context))
    ;   member(error(Theirs, Where), Answers)
    ->  throw(error(Theirs, Where))
    ;   loaded(File, _, Digests, Changes),
        (   repeatable(Changes, Ranks, _, Ranks),
            maplist(==(Digests), Answers)
        ->  on_ranks(Ranks, changed_here, _),
            Answer = loaded
        ;   Answer = differs
        ),
        forall(member(Rank, Ranks), record_load(File, Digests, Changes, Rank, Answer))
    ).

try_to_load(File, Answer) :-
    Error = error(_, _),
    catch(load_checked(File, [], _, Answer), Error, portable(Error, Answer)).

load_in_turn(File, Others, InUse) :-
    load_here(File, InUse),
    exclude(loaded_on(File), Others, Ranks),
    (   Ranks == []
    ->  true
    ;   with_cluster(load_there(File, Ranks))
    ).

load_here(File, _) :-
    loaded(File, Source, Digests, _),
    source_file(Source),
    same_digests(Digests),
    !.
load_here(File, InUse) :-
    findall(Path-Name, in_use(InUse, Name, Path), Protected),
    (   member(Name-Files, InUse),
        memberchk(File, Files)
    ->  File = _:Path,
        throw(error(data_file_in_use(Path, changed, Name), _))
    ;   true
    ),
    user_versions(Before),
    findall(Predicate, ( member(Predicate-_, Before), has_clauses(Predicate) ), Occupied),
    load_checked(File, Protected, Source, Digests),
    changed_since(Before, Changes0),
    (   member(change(Predicate, _, _), Changes0),
        memberchk(Predicate, Occupied)
    ->  Changes = mixed
    ;   Changes = Changes0
    ),
    retractall(loaded(File, _, _, _)),
    retractall(loaded_on(File, _)),
    assertz(loaded(File, Source, Digests, Changes)).

in_use(InUse, Name, Path) :-
    member(Name-Files, InUse),
    member(File, Files),
    loaded(File, Source, Digests, _),
    (   Path = Source
    ;   member(Path-_, Digests)
    ).

has_clauses(Module:Name/Arity) :-
    functor(Head, Name, Arity),
    \+ predicate_property(Module:Head, number_of_clauses(0)).

same_digests(Digests) :-
    forall(member(Path-Digest, Digests),
           ( access_file(Path, read), exists_file(Path), file_digest(Path, Digest) )).

load_there(File, Ranks0) :-
    loaded(File, _, Digests, Changes),
    (   repeatable(Changes, Ranks0, Defined, Ranks)
    ->  send_context(File, Ranks, Defined),
        on_ranks(Ranks, load_if_same(File, Digests), Answers),
        maplist(record_load(File, Digests, Changes), Ranks, Answers)
    ;   true
    ).

% A file that added to clauses of the caller's cannot be repeated elsewhere.
repeatable(Changes, Ranks0, Defined, Ranks) :-
    Changes \== mixed,
    findall(Predicate, member(change(Predicate, _, _), Changes), Defined),
    exclude(has_any(Defined), Ranks0, Ranks).

% The file's directives may call anything.
send_context(Module:_, Ranks, Except) :-
    with_replacements(Ranks, Targets),
    reachable([Module:_], Everything),
    ship(Everything, Targets, script, Except).

has_any(Predicates, Rank) :-
    member(Predicate, Predicates),
    has_predicate(Rank, Predicate),
    !.

load_if_same(File, Digests, Answer) :-
    (   same_digests(Digests)
    ->  load_checked(File, [], _, _),
        changed_here(_),
        Answer = loaded
    ;   Answer = differs
    ).

% The set-up log is not told of the predicates. A replacement is sent the caller's
% as well, and so does not depend on the file being unchanged.
record_load(File, Digests, Changes, Rank, Answer) :-
    assertz(loaded_on(File, Rank)),
    (   Answer == loaded
    ->  adopt([Rank], Changes, file),
        log_setup(Rank, file, load_if_same(File, Digests))
    ;   true
    ).
