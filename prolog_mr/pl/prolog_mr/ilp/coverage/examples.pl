:- module(prolog_mr_coverage_examples,
          [ example_goal/5,             % +Engine, ?N, ?Type, ?Atom, -Goal
            all_examples/4,             % +Engine, +Memo, +Type, -All
            ground_examples/2,          % +Engine, +Memo
            example_groups/6,           % +Engine, +Memo, +Type, +View, +Work, -Groups
            part_view/3,                % +Head, +Literals, -View
            group_members/3             % +Groups, +Leader, -Set
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [last/2]).
:- use_module(library(pairs), [pairs_keys/2]).
:- use_module(bitset, [list_bitset/2, range_bitset/3]).
:- use_module(changes, [watch/2]).
:- use_module(fields, [engine_examples/2, engine_key/2]).
:- use_module(join, [among/2]).
:- use_module(memo, [memoised/4, memo_count/4, new_table/3, table_set/4]).
:- set_prolog_flag(optimise, true).

/** <module> The examples of an engine, and groups of them

A part often looks at only some of the head's arguments. That is its _view_,
view(Name, Arity, Positions), with Positions a bitset. Examples that agree there
form a _group_, for which one proof is enough: that of its first example, the
_leader_. Thirty thousand pairs of two hundred drugs then take two hundred proofs.
*/

%!  example_goal(+Engine, ?N, ?Type, ?Atom, -Goal) is det.
%
%   Goal is true if Atom is example N of Type.

example_goal(Engine, N, Type, Atom, Module:Goal) :-
    engine_examples(Engine, Module:Name),
    Goal =.. [Name, N, Type, Atom].

watch_examples(Engine) :-
    engine_key(Engine, Key),
    engine_examples(Engine, Module:Name),
    watch(Key, Module:Name/3).

watched_example(Engine, N, Type, Atom) :-
    watch_examples(Engine),
    example_goal(Engine, N, Type, Atom, Goal),
    call(Goal).

%!  all_examples(+Engine, +Memo, +Type, -All:nonneg) is det.

all_examples(Engine, Memo, Type, All) :-
    memoised(Memo, all(Type), All, collect_examples(Engine, Type, All)).

collect_examples(Engine, Type, All) :-
    findall(N, watched_example(Engine, N, Type, _), Ns),
    sort(Ns, Sorted),
    length(Sorted, Count),
    (   Sorted = [1|_],
        last(Sorted, Count)
    ->  range_bitset(1, Count, All)
    ;   list_bitset(Sorted, All)
    ).

%!  ground_examples(+Engine, +Memo) is semidet.
%
%   All examples are ground facts.

ground_examples(Engine, Memo) :-
    memoised(Memo, ground_examples, Answer, check_ground(Engine, Answer)),
    Answer == true.

check_ground(Engine, Answer) :-
    watch_examples(Engine),
    (   (   example_goal(Engine, _, _, _, Goal),
            \+ predicate_property(Goal, number_of_rules(0))
        ;   watched_example(Engine, _, _, Atom),
            \+ ground(Atom)
        )
    ->  Answer = false
    ;   Answer = true
    ).

%!  part_view(+Head, +Literals:list, -View) is semidet.
%
%   Head has a variable of its own for each argument. Fails if Literals use all.

part_view(Head, Literals, view(Name, Arity, Positions)) :-
    functor(Head, Name, Arity),
    term_variables(Literals, Used),
    used_positions(Arity, Head, Used, 0, Positions),
    Positions =\= (2 << Arity) - 2.

used_positions(Position, Head, Used, Positions0, Positions) :-
    (   Position =:= 0
    ->  Positions = Positions0
    ;   arg(Position, Head, Variable),
        (   among(Used, Variable)
        ->  Positions1 is Positions0 \/ 1 << Position
        ;   Positions1 = Positions0
        ),
        Before is Position - 1,
        used_positions(Before, Head, Used, Positions1, Positions)
    ).

%!  example_groups(+Engine, +Memo, +Type, +View, +Work, -Groups) is semidet.
%
%   Groups is groups(Table, Leaders), to save Work proofs with this View. Fails
%   if there are too many groups, and while the proofs asked for with this View
%   are too few to repay sorting the examples.

example_groups(Engine, Memo, Type, View, Work, Groups) :-
    (   trie_lookup(Memo, groups(Type, View), Known)
    ->  true
    ;   memo_count(Memo, proofs(Type, View), Work, Spent),
        all_examples(Engine, Memo, Type, All),
        2*Spent >= popcount(All),
        memoised(Memo, groups(Type, View), Known,
                 build_groups(Engine, Memo, Type, View, All, Known))
    ),
    Known \== none,
    Groups = Known.

build_groups(Engine, Memo, Type, view(Name, Arity, Positions), All, Groups) :-
    functor(Atom, Name, Arity),
    findall(Position, ( between(1, Arity, Position), getbit(Positions, Position) =:= 1 ), Used),
    maplist(argument(Atom), Used, Arguments),
    (   Arguments = [Only]
    ->  Seen = Only
    ;   Seen =.. [seen|Arguments]
    ),
    Highest is msb(All \/ 1),
    functor(Earlier, earlier, Highest),
    setup_call_cleanup(
        trie_new(Latest),
        ( forall(watched_example(Engine, N, Type, Atom), chain(Latest, Seen, N, Earlier)),
          findall(Last, trie_gen(Latest, _, Last), Lasts)
        ),
        trie_destroy(Latest)),
    length(Lasts, Count),
    current_prolog_flag(prolog_mr_memo_bytes, Budget),
    (   2*Count =< popcount(All),
        Count * Highest // 8 =< Budget // 8
    ->  maplist(group(Earlier, []), Lasts, Members),
        new_table(Memo, Members, Table),
        pairs_keys(Members, LeaderList),
        list_bitset(LeaderList, Leaders),
        Groups = groups(Table, Leaders)
    ;   Groups = none
    ).

argument(Atom, Position, Argument) :-
    arg(Position, Atom, Argument).

% Argument N of Earlier becomes the example before N in its group, or 0, so nothing is sorted.
chain(Latest, Seen, N, Earlier) :-
    arg(N, Earlier, Known),
    var(Known),
    (   trie_lookup(Latest, Seen, Before)
    ->  nb_setarg(N, Earlier, Before)
    ;   nb_setarg(N, Earlier, 0)
    ),
    trie_update(Latest, Seen, N).

group(Earlier, Later, N, Group) :-
    arg(N, Earlier, Before),
    (   Before > 0
    ->  group(Earlier, [N|Later], Before, Group)
    ;   list_bitset([N|Later], Set),
        Leader is lsb(Set),
        Group = Leader-Set
    ).

%!  group_members(+Groups, +Leader, -Set:nonneg) is det.
%
%   @error existence_error(table, Table) if the memo has been dropped.

group_members(groups(Table, _), Leader, Set) :-
    (   table_set(Table, Leader, Members, _)
    ->  Set = Members
    ;   throw(error(existence_error(table, Table), _))
    ).
