:- module(prolog_mr_shipping,
          [ ship/4,                     % +Reach, +Targets, +Purpose, +Except
            adopt/3,                    % +Targets, +Changes, +Cause
            has_predicate/2,            % +Target, +Predicate
            changed_here/1,             % -Predicates
            own_changes/2,              % +Targets, +Predicates
            may_have_drifted/1,         % +Ranks
            shipped_as_logged/1,        % +Rank
            forget_shipped/0
          ]).
:- use_module(library(apply),
              [convlist/3, exclude/3, include/3, maplist/2, maplist/3, partition/4]).
:- use_module(library(lists), [member/2]).
:- use_module(library(pairs), [group_pairs_by_key/2, pairs_keys_values/3]).
:- use_module('../program/changes', [user_versions/1]).
:- use_module('../program/install', [install_image/1]).
:- use_module(setup_log, [log_setup/3]).
:- use_module(ranks, [on_ranks/3]).
:- use_module('../base/process', [this_rank/1]).
:- use_module('../program/image', [use_parts/2]).
:- use_module('../program/reach').
:- use_module('../program/update', [part_update/5, part_version/2]).
:- use_module('../program/edits', [edit_mark/2]).
:- use_module('../program/process_state', [state_part/2]).
:- use_module('../team/team', [hold_job/1]).

/** <module> The program follows the job

The caller knows which version of each part of the program (see update.pl)
every _target_ has, and sends what differs. A target is a rank, or
replacement(Rank): what a replacement for that rank gets before its scripts.

With the version goes a state:

  - copy(Mark): as the caller had it at that mark of edits.pl
  - stub: to be fetched on first use
  - unknown: sending it was interrupted
  - owned: a script changed it there. It stays until the caller edits it
  - drifted: a map changed it there. It stays for scripts, not for jobs
*/

:- dynamic
    table_of/2,                         % Name, Trie
    set_up/2,                           % Where, Called: a script has reached this local state
    suspect/1.                          % Rank: a map may have changed predicates there

% `shipped` maps Target-Part to Version-State, and `settled` a request to the
% stamp under which it needed nothing. `seen` is for changed_here/1.
:- initialization(forall(member(Name, [shipped, settled, seen]),
                         ( trie_new(Trie), assertz(table_of(Name, Trie)) ))).

lookup(Name, Key, Value) :- table_of(Name, Trie), !, trie_lookup(Trie, Key, Value0), Value = Value0.
entry(Name, Key, Value) :- table_of(Name, Trie), !, trie_gen(Trie, Key, Value).

store(Name, Key, Value) :-
    table_of(Name, Trie),
    !,
    ignore(trie_delete(Trie, Key, _)),
    trie_insert(Trie, Key, Value).

clear(Name, Pattern) :-
    table_of(Name, Trie),
    !,
    findall(Pattern, trie_gen(Trie, Pattern, _), Keys),
    forall(member(Key, Keys), trie_delete(Trie, Key, _)).

%!  ship(+Reach, +Targets:list, +Purpose, +Except:list) is det.
%
%   Brings Targets up to date with all of Reach but the predicates in
%   Except. Purpose is `job` or `script`. What a script sets up in each process is that process's
%   own, so a job may use it there.
%
%   @error cannot_travel(What) if a job reaches something that only this process has.

ship(Reach, Targets, Purpose, Except) :-
    forall(( reach_has(Reach, local(Where, Called)), \+ set_up(Where, Called) ),
           local_state(Purpose, Where, Called)),
    with_mutex(prolog_mr_shipping, ship_changes(Reach, Targets, Purpose, Except)).

local_state(job, Where, Called) => throw(error(cannot_travel(state(Where, Called)), _)).
local_state(script, system, Called) => assertz(set_up(system, Called)).
local_state(script, Library, _) => assertz(set_up(Library, _)).

ship_changes(Reach, Targets, Purpose, Except) :-
    find_drift(Targets),
    findall(Part, process_part(Reach, Part), Shared),
    maplist(part_version, Shared, Versions),
    reach_key(Reach, Key),
    reach_version(Reach, Version),
    Request = request(Key, Targets, Purpose),
    (   lookup(settled, Request, Version-Versions)
    ->  true
    ;   reach_uses(Reach, Uses),
        use_parts(Uses, Parts0),
        exclude(excepted(Except), Parts0, Parts1),
        lazy_parts(Reach, Uses, Purpose, Lazy),
        findall(predicate(Predicate), abolished(Targets, Predicate), Gone0),
        sort(Gone0, Gone),
        findall(Part, ( member(List, [Gone, Parts1, Shared]), member(Part, List) ), Parts),
        setup_call_cleanup(true, send(Parts, Lazy, Targets, Purpose), trie_destroy(Lazy)),
        (   Except == []
        ->  store(settled, Request, Version-Versions)
        ;   true
        )
    ).

process_part(_, module(user)).
process_part(Reach, state(Part)) :-
    state_part(Reach, Part).

excepted(Except, predicate(Predicate)) :-
    memberchk(Predicate, Except).

% Lazy maps the predicates that are merely possible to whether a stub will do.
lazy_parts(Reach, Uses, Purpose, Lazy) :-
    (   reach_has(Reach, eager)
    ->  Mode = if_possible
    ;   Mode = if_small
    ),
    trie_new(Lazy),
    forall(member(possible(Predicate), Uses), trie_insert(Lazy, predicate(Predicate), Mode)),
    forall(( member(guarded(Predicate), Uses),
             trie_lookup(Lazy, predicate(Predicate), _),
             ( Purpose == job -> true ; foreign(Predicate) )
           ),
           trie_update(Lazy, predicate(Predicate), never)).

foreign(Module:Name/Arity) :-
    functor(Head, Name, Arity),
    predicate_property(Module:Head, foreign).

abolished(Targets, Predicate) :-
    member(Target, Targets),
    entry(shipped, Target-predicate(Predicate), Version-_),
    Version \== undefined,
    predicate_version(Predicate, undefined).

send(Parts, Lazy, Targets, Purpose) :-
    maplist(part_wish(Lazy), Parts, Wishes),
    maplist(target_lacks(Wishes, Purpose), Targets, Lacks),
    pairs_keys_values(Pairs, Lacks, Targets),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(send_group, Groups).

part_wish(Lazy, Part, wish(Part, Version, Mode)) :-
    part_version(Part, Version),
    (   trie_lookup(Lazy, Part, Mode0)
    ->  Mode = Mode0
    ;   Mode = whole
    ).

target_lacks(Wishes, Purpose, Target, Lacks) :-
    convlist(lack(Target, Purpose), Wishes, Lacks).

lack(Target, Purpose, wish(Part, Version, Mode), lack(Part, Version, Mode, State)) :-
    (   lookup(shipped, Target-Part, Had-State)
    ->  \+ ( Had =@= Version, will_do(State, Purpose, Mode) )
    ;   Version \== undefined,
        State = none
    ).

will_do(copy(_), _, _).
will_do(owned, _, _).
will_do(drifted, script, _).
will_do(stub, _, if_small).
will_do(stub, _, never).

send_group([]-_) :-
    !.
send_group(Lacks-Targets) :-
    maplist(update, Lacks, Image, Entries),
    partition(integer, Targets, Ranks, Replacements),
    clear(settled, _),
    forall(( member(Target, Targets), member(Part-(Version-_), Entries) ),
           store(shipped, Target-Part, Version-unknown)),
    on_ranks(Ranks, receive(Image), _),
    forall(member(replacement(Rank), Replacements), log_setup(Rank, code, receive(Image))),
    forall(( member(Target, Targets), member(Part-Value, Entries) ),
           store(shipped, Target-Part, Value)).

update(lack(Part, Version, Mode, State0), Image, Part-(Version-State)) :-
    part_update(Part, Mode, State0, Image0, State),
    (   State == stub
    ->  Part = predicate(Predicate),
        stub(Predicate, Image)
    ;   Image = Image0
    ).

stub(Module:Name/Arity, predicate(Module:Name/Arity, [dynamic], [Clause])) :-
    functor(Head, Name, Arity),
    Clause = (Head :- prolog_mr_shipping:fetch(Module:Name/Arity), Head).

:- public fetch/1.

% On another rank. Threads that wait here find the stub already replaced.
fetch(Predicate) :-
    predicate_version(Predicate, Version),
    this_rank(Me),
    with_mutex(prolog_mr_fetch,
               (   predicate_version(Predicate, Version)
               ->  catch(on_ranks([0], send_whole(Predicate, Me), _),
                         error(cannot_travel(What), _),
                         hold_job(What))
               ;   true
               )).

send_whole(Predicate, Rank, true) :-
    (   foreign(Predicate)
    ->  Predicate = Module:Indicator,
        local_state(job, Module, Indicator)
    ;   reachable([use(possible(Predicate))], Reach),
        reach_uses(Reach, Uses),
        memberchk(guarded(Predicate), Uses),
        \+ set_up(_, _)
    ->  throw(error(cannot_travel(caller(Predicate)), _))
    ;   predicate_version(Predicate, Version),
        with_mutex(prolog_mr_shipping,
                   send_group([lack(predicate(Predicate), Version, whole, none)]-[Rank]))
    ).

% On another rank.
receive(Image, true) :-
    with_mutex(prolog_mr_seen,
               (   install_image(Image),
                   forall(( member(Part, Image), arg(1, Part, Predicate), Predicate = _:_/_ ),
                          ( predicate_version(Predicate, Version),
                            store(seen, Predicate, Version)
                          ))
               )).

%!  changed_here(-Predicates:list) is det.
%
%   On another rank: the predicates that something there has changed since
%   they came, or since the last call.

changed_here(Predicates) :-
    with_mutex(prolog_mr_seen,
               (   user_versions(Versions),
                   findall(Predicate,
                           (   member(Predicate-Version, Versions),
                               \+ lookup(seen, Predicate, Version),
                               store(seen, Predicate, Version)
                           ),
                           Predicates)
               )).

%!  adopt(+Targets:list, +Changes:list, +Cause) is det.
%
%   Changes were made here by a `script`, `map` or `file` that ran on Targets
%   as well, so they are not the caller's edits and must not be sent on.

adopt(Targets, Changes, Cause) :-
    with_mutex(prolog_mr_shipping,
               (   clear(settled, _),
                   forall(( member(Change, Changes), member(Target, Targets) ),
                          ignore(adopt_change(Cause, Target, Change)))
               )).

adopt_change(file, Target, change(Predicate, _, New)) :-
    edit_mark(Predicate, Mark0),
    (   predicate_version(Predicate, New)
    ->  Mark = Mark0
    ;   Mark = none
    ),
    store(shipped, Target-predicate(Predicate), New-copy(Mark)).
adopt_change(Cause, Target, change(Predicate, Old, New)) :-
    Cause \== file,
    (   lookup(shipped, Target-predicate(Predicate), Had-State0)
    ->  Had == Old,
        memberchk(State0, [copy(_), owned, drifted])
    ;   Old == undefined
    ),
    (   ( Cause == script ; State0 == owned )
    ->  State = owned
    ;   State = drifted
    ),
    store(shipped, Target-predicate(Predicate), New-State).

%!  has_predicate(+Target, +Predicate) is semidet.

has_predicate(Target, Predicate) :-
    lookup(shipped, Target-predicate(Predicate), _).

%!  own_changes(+Targets:list, +Predicates:list) is det.
%
%   A script has changed Predicates on Targets.

own_changes(Targets, Predicates) :-
    with_mutex(prolog_mr_shipping,
               forall(( member(Target, Targets), member(Predicate, Predicates) ),
                      mark(Target, Predicate, owned))).

mark(Target, Predicate, State) :-
    (   lookup(shipped, Target-predicate(Predicate), Version-Old)
    ->  (   Old == owned
        ->  true
        ;   clear(settled, _),
            store(shipped, Target-predicate(Predicate), Version-State)
        )
    ;   true
    ).

%!  may_have_drifted(+Ranks:list(nonneg)) is det.

may_have_drifted(Ranks) :-
    forall(( member(Rank, Ranks), \+ suspect(Rank) ), assertz(suspect(Rank))).

find_drift(_), \+ suspect(_) =>
    true.
find_drift(Targets) =>
    include(suspect, Targets, Ranks),
    on_ranks(Ranks, changed_here, Answers),
    maplist(note_drift, Ranks, Answers).

note_drift(Rank, Predicates) :-
    retractall(suspect(Rank)),
    forall(member(Predicate, Predicates), mark(Rank, Predicate, drifted)).

%!  shipped_as_logged(+Rank:nonneg) is det.
%!  forget_shipped is det.
%
%   Rank has replayed its set-up log; or there are no other ranks any more.

shipped_as_logged(Rank) :-
    with_mutex(prolog_mr_shipping,
               (   clear(settled, _),
                   clear(shipped, Rank-_),
                   findall(Part-Value, entry(shipped, replacement(Rank)-Part, Value), Entries),
                   forall(member(Part-Value, Entries), store(shipped, Rank-Part, Value))
               )).

forget_shipped :-
    with_mutex(prolog_mr_shipping,
               ( clear(settled, _), clear(shipped, _), retractall(suspect(_)) )),
    retractall(set_up(_, _)).
