:- module(prolog_mr_search,
          [ search_seed/5               % +Task, +Seed, +Pos, :Wanted, -Outcome
          ]).
:- use_module(library(heaps), [add_to_heap/4, empty_heap/1, get_from_heap/4]).
:- use_module(acceptance,
              [ acceptable/2, best_data/3, clause_value/6, criteria_data/3, first_best/2,
                most_negatives/5, new_best/3, new_criteria/4, pruned/2, revise_open/4,
                search_key/5, violates_constraint/2 ]).
:- use_module(bottom, [seed_bottom/3]).
:- use_module('../coverage/engine', [clause_cover/7, refined_cover/7]).
:- use_module(refinement,
              [ add_literal/4, atoms_clause/3, bottom_lattice/3, clause_atoms/3, dependents/3,
                relevant_atoms/3 ]).
:- use_module(scoring, [value/5]).
:- use_module(task,
              [ search_deadline/2, task_engine/2, task_hooks/2, task_method/2, task_module/2,
                task_neg/2, task_search/2, task_setting/3, task_types/2 ]).
:- use_module('../problem/vocabulary', [publish_hypothesis/3]).
:- autoload(library(lists), [member/2]).
:- autoload('optional/general_search', [general_search/6]).

:- set_prolog_flag(optimise, true).

:- meta_predicate
    search_seed(+, +, +, 0, -).

/** <module> The search for the best clause above one seed

This is branch and bound from the bare head towards the bottom clause. The
children of a clause add one literal: first each _dependent_ of its last
literal, and then the last literal of each later _sibling_ that was kept. Such a
child covers at most what both siblings cover.

A clause that may still be refined is kept, as

    node(Literal, Pos, Neg, Length, Parent)

where Pos and Neg are its cover and Parent is the clause before Literal. The open
list is a heap of lists of Key-Node: a node, followed by its later siblings.

The search counts the clauses that it builds, and has a best so far (see
acceptance.pl). What stays the same is in

    search(Criteria, Prover, Hooks, Lattice, Head)
    prover(Method, Engine, ProvedHead, PosType, NegType)

This search is built for speed, and skips whatever cannot change its result. A
task with a setting that it does not follow goes to general_search.pl.
*/

%!  search_seed(+Task, +Seed, +Pos, :Wanted, -Outcome) is semidet.
%
%   Search above the positive example Seed, when Pos are the positives left.
%   Outcome is Result-Count, where Count clauses were built and Result is `none`
%   or rule(Clause, Covered, Label). Fails as soon as Wanted does.

search_seed(Task, Seed, Pos, Wanted, Outcome) :-
    findall(Found, once(searched(Task, Seed, Pos, Wanted, Found)), [Outcome]).

searched(Task, Seed, Pos, Wanted, Outcome) :-
    task_search(Task, general),
    !,
    general_search(Task, Seed, Pos, Wanted, Outcome, _).
searched(Task, Seed, Pos, Wanted, Result-Count) :-
    (   task_setting(Task, minpos, Least),
        popcount(Pos) >= Least,
        seed_bottom(Task, Seed, Bottom)
    ->  bottom_lattice(Bottom, Lattice, Root),
        search(Task, Lattice, Root, Pos, Wanted, Count, Best),
        best_data(result, Best, Result)
    ;   Result-Count = none-0
    ).

search(Task, Lattice, root(Head, Literal, Clause, Outputs), Left, Wanted, Count, Best) :-
    search_deadline(Task, Deadline),
    task_engine(Task, Engine),
    task_types(Task, PosType-NegType),
    task_neg(Task, AllNeg),
    head_cover(Task, PosType, Head, Left, Pos),
    head_cover(Task, NegType, Head, AllNeg, Neg),
    new_criteria(Task, Outputs, Pos-Neg, Criteria),
    first_best(Criteria, Best0),
    task_method(Task, Method),
    proved_head(Method, Head, Proved),
    Prover = prover(Method, Engine, Proved, PosType, NegType),
    task_hooks(Task, Hooks),
    Search = search(Criteria, Prover, Hooks, Lattice, Head),
    child(Literal, known, Pos, Neg, frame(Search, Clause, 0), 1, Best0, Best1, Root, []),
    empty_heap(Empty),
    open_nodes(Root, Empty, Open0),
    (   step(Open0, Open, Search, 1, Count1, Best1, Best2, Kept)
    ->  (   Method == parts,
            depth_matters(Kept, Prover)
        ->  Careful = prover(whole, Engine, Head, PosType, NegType),
            Later = search(Criteria, Careful, Hooks, Lattice, Head)
        ;   Later = Search
        ),
        explore(Open, Later, Wanted-Deadline, Count1, Count, Best2, Best)
    ;   Count = 1,
        Best = Best1
    ).

head_cover(Task, Type, Head, Candidates, Covered) :-
    task_module(Task, Module),
    functor(Head, Name, Arity),
    (   is_most_general_term(Head),
        forall(Module:'$example_of'(Type, Predicate), Predicate == Name/Arity)
    ->  Covered = Candidates
    ;   task_engine(Task, Engine),
        clause_cover(Engine, Type, Head, [], Candidates, inf, Covered)
    ).

%   Every candidate matches the head already. Leaving out its constants and its
%   repeated variables lets more seeds share what the engine remembers.

proved_head(whole, Head, Head).
proved_head(parts, Head, General) :-
    Head =.. [Name|Arguments],
    general_arguments(Arguments, [], Generals),
    General =.. [Name|Generals].

general_arguments([], _, []).
general_arguments([Argument|Arguments], Seen, [General|Generals]) :-
    term_variables(Seen-Argument, Variables),
    (   Variables == Seen
    ->  true
    ;   General = Argument
    ),
    general_arguments(Arguments, Variables, Generals).

%   A literal on its own has one more level of the depth bound than in a
%   conjunction. Where that changes its cover, clauses must be proved whole.

depth_matters(Kept, prover(_, Engine, Head, PosType, NegType)) :-
    member(_-node(Literal, Pos, Neg, _, _), Kept),
    Literal = body_literal(_, Atom, _, _, _, literal(_, _, _, traits(_, Traits))),
    memberchk(deep, Traits),
    member(Type-Set, [PosType-Pos, NegType-Neg]),
    \+ clause_cover(Engine, Type, Head, [true, Atom], Set, inf, Set).

explore(Open0, Search, Wanted-Deadline, Count0, Count, Best0, Best) :-
    (   (   Deadline == none
        ->  true
        ;   get_time(Now),
            Now < Deadline
        ),
        step(Open0, Open, Search, Count0, Count1, Best0, Best1, _)
    ->  call(Wanted),
        explore(Open, Search, Wanted-Deadline, Count1, Count, Best1, Best)
    ;   Count = Count0,
        Best = Best0
    ).

%   Refine the first open node, and give the children that are Kept. Fails if the
%   search is over.

step(Open0, Open, Search, Count0, Count, Best0, Best, Kept) :-
    Best0 = best(_, _, Limit, _, _),
    Count0 < Limit,
    get_from_heap(Open0, _, [_-Node|Siblings], Open1),
    expand(Node, Siblings, Search, Count0, Count, Best0, Best, Kept),
    open_nodes(Kept, Open1, Open2),
    Search = search(Criteria, _, _, _, _),
    revise_open(Criteria, Best0-Best, Open2, Open).

open_nodes(Kept, Open0, Open) :-
    (   Kept = [Key-_|Later]
    ->  add_to_heap(Open0, Key, Kept, Open1),
        open_nodes(Later, Open1, Open)
    ;   Open = Open0
    ).

                 /*******************************
                 *           CHILDREN           *
                 *******************************/

expand(node(Last, Pos, Neg, Length, Parent), Siblings, Search, Count0, Count, Best0, Best, Kept) :-
    Search = search(_, prover(Method, _, _, _, _), _, Lattice, _),
    add_literal(Method, Last, Parent, Clause),
    dependents(Lattice, Last, Dependents),
    Last = body_literal(_, _, _, Out, _, _),
    Frame = frame(Search, Clause, Length),
    Clause = clause(_, Numbers, Unknown, _, _, Reach),
    dependent_children(Dependents, Unknown, Numbers, Pos, Neg, Frame,
                       Count0, Count1, Best0, Best1, Kept, Kept1),
    sibling_children(Siblings, Out, Reach, Pos, Neg, Frame, Count1, Count, Best1, Best, Kept1).

dependent_children([], _, _, _, _, _, Count, Count, Best, Best, Kept, Kept).
dependent_children([Literal|Literals], Unknown, Numbers, Pos, Neg, Frame,
                   Count0, Count, Best0, Best, Kept0, Kept) :-
    Literal = body_literal(Number, _, In, _, _, _),
    (   In /\ Unknown =:= 0,
        Best0 = best(_, _, Limit, _, _),
        Count0 < Limit,
        \+ memberchk(Number, Numbers)
    ->  Count1 is Count0 + 1,
        child(Literal, unknown, Pos, Neg, Frame, Count1, Best0, Best1, Kept0, Kept1)
    ;   Count1 = Count0,
        Best1 = Best0,
        Kept1 = Kept0
    ),
    dependent_children(Literals, Unknown, Numbers, Pos, Neg, Frame,
                       Count1, Count, Best1, Best, Kept1, Kept).

sibling_children([], _, _, _, _, _, Count, Count, Best, Best, []).
sibling_children([_-Sibling|Siblings], LastOut, Reach, Pos0, Neg0, Frame,
                 Count0, Count, Best0, Best, Kept0) :-
    Sibling = node(Literal, SiblingPos, SiblingNeg, _, _),
    Literal = body_literal(_, _, In, Out, _, _),
    (   Best0 = best(_, _, Limit, _, _),
        Count0 < Limit,
        In /\ LastOut =:= 0             % or else it was a dependent
    ->  Count1 is Count0 + 1,
        Pos is Pos0 /\ SiblingPos,
        Neg is Neg0 /\ SiblingNeg,
        (   (In \/ Out) /\ Reach =:= 0
        ->  child(Literal, known, Pos, Neg, Frame, Count1, Best0, Best1, Kept0, Kept1)
        ;   child(Literal, unknown, Pos, Neg, Frame, Count1, Best0, Best1, Kept0, Kept1)
        )
    ;   Count1 = Count0,
        Best1 = Best0,
        Kept1 = Kept0
    ),
    sibling_children(Siblings, LastOut, Reach, Pos0, Neg0, Frame,
                     Count1, Count, Best1, Best, Kept1).

%   child(+Literal, +Cover, +Pos0, +Neg0, +Frame, +Count, +Best0, -Best, -Kept, ?Tail)
%
%   Judge the clause of Frame with Literal added, which is clause number Count.
%   It covers at most Pos0 and Neg0, and exactly those if Cover is `known`. It is
%   dropped unless it covers Floor positives. What is left is either kept as a
%   node, or is too long to refine and can only become the best.

child(Literal, Cover, Pos0, Neg0, frame(Search, Clause, Length0), Count, Best0, Best, Kept, Tail) :-
    Search = search(criteria(_, _, Longest, Least, Slope, _, _, _, _), _, Hooks, _, _),
    Best0 = best(_, Promising, _, _, _),
    Literal = body_literal(_, _, _, _, Weight, _),
    Length is Length0 + Weight,
    Floor is max(Least, Promising + Slope*Length),
    (   (   popcount(Pos0) >= Floor
        ->  true
        ;   Pos0 == 0                   % Aleph keeps a clause that has nothing left to cover.
        ),
        (   Hooks == []
        ->  true
        ;   \+ pruned_child(Search, Clause, Literal)
        ),
        (   Length < Longest
        ->  inner_child(Cover, Search, Clause, Literal, Length, Floor, Pos0, Neg0, Count,
                        Best0, Best, Entry),
            Kept = [Entry|Tail]
        ;   leaf_child(Cover, Search, Clause, Literal, Length, Floor, Pos0, Neg0, Best0, Best),
            Kept = Tail
        )
    ->  true
    ;   Best = Best0,
        Kept = Tail
    ).

%   A child that may be refined needs its whole cover. Fails if it is dropped.

inner_child(Cover, Search, Clause, Literal, Length, Floor, Pos0, Neg0, Count, Best0, Best,
            Key-node(Literal, Pos, Neg, Length, Clause)) :-
    Search = search(criteria(Measure, Order, _, _, _, Noise, _, _, _), Prover, _, _, _),
    Best0 = best(Top, _, _, Tie, _),
    (   Cover == known
    ->  Pos = Pos0,
        Neg = Neg0
    ;   body(Prover, Clause, Literal, Body),
        positives(Prover, Body, Pos0, Pos),
        popcount(Pos) >= min(Floor, popcount(Pos0)),
        negatives(Prover, Body, Neg0, inf, Neg)
    ),
    P is popcount(Pos),
    N is popcount(Neg),
    \+ ( Tie = P-Length, Neg0 \== 0 ),
    child_value(Measure, P, N, Length, Search, Clause, Literal, Value),
    search_key(Order, Length, Value, Count, Key),
    (   N =< Noise,
        Value > Top,
        improved(Search, Clause, Literal, Pos, label(P, N, Length, Value), Better)
    ->  Best = Better
    ;   Best = Best0
    ).

%   Fails unless the child is the new Best.

leaf_child(Cover, Search, Clause, Literal, Length, Floor, Pos0, Neg0, best(Top, _, _, _, _), Best) :-
    Search = search(Criteria, Prover, _, _, _),
    Criteria = criteria(Measure, _, _, _, _, Noise, _, _, _),
    Most is popcount(Pos0),
    Most >= Floor,
    (   Cover == known
    ->  N is popcount(Neg0),
        N =< Noise,
        Pos = Pos0,
        P = Most
    ;   body(Prover, Clause, Literal, Body),
        final_cover(Prover, Body, Criteria, Top-Length, Floor, Most, Pos0, Neg0, Pos, P, N)
    ),
    child_value(Measure, P, N, Length, Search, Clause, Literal, Value),
    Value > Top,
    improved(Search, Clause, Literal, Pos, label(P, N, Length, Value), Best).

child_value(Measure, P, N, Length, Search, Clause, Literal, Value) :-
    (   Measure = user(_)
    ->  child_clause(Search, Clause, Literal, Child),
        clause_value(Measure, P, N, Length, Child, Value)
    ;   value(Measure, P, N, Length, Value)
    ).

pruned_child(Search, Clause, Literal) :-
    Search = search(Criteria, _, _, _, _),
    child_clause(Search, Clause, Literal, Child),
    pruned(Criteria, Child).

%   The child has the best value so far. It must also supply the head's outputs.

improved(Search, Clause, Literal, Pos, Label, Best) :-
    Search = search(Criteria, _, _, _, _),
    acceptable(Criteria, Label),
    criteria_data(outputs, Criteria, Outputs),
    Clause = clause(_, _, Unknown, _, _, _),
    Literal = body_literal(_, _, _, Out, _, _),
    Outputs /\ Unknown /\ \Out =:= 0,
    child_clause(Search, Clause, Literal, Child),
    \+ violates_constraint(Criteria, Child),
    new_best(Criteria, rule(Child, Pos, Label), Best).

child_clause(search(_, _, _, _, Head), Clause, Literal, Child) :-
    clause_atoms(Clause, Literal, Atoms),
    atoms_clause(Head, Atoms, Child).

%   A clause that cannot be refined matters only if it is acceptable, and a few
%   negatives are usually the quickest way to see that it is not.

final_cover(Prover, Body, Criteria, Top-Length, Floor, Most, Pos0, Neg0, Pos, P, N) :-
    (   Prover = prover(parts, _, _, _, _),
        popcount(Neg0) < 32*Most
    ->  most_negatives(Criteria, Top, Most, Length, Max),
        negatives(Prover, Body, Neg0, Max, Neg),
        positives(Prover, Body, Pos0, Pos),
        P is popcount(Pos),
        P >= Floor
    ;   positives(Prover, Body, Pos0, Pos),
        P is popcount(Pos),
        P >= Floor,
        most_negatives(Criteria, Top, P, Length, Max),
        negatives(Prover, Body, Neg0, Max, Neg)
    ),
    N is popcount(Neg).

                 /*******************************
                 *            COVERS            *
                 *******************************/

body(prover(Method, _, Head, _, _), Clause, Literal, Atoms) :-
    (   Method == parts
    ->  relevant_atoms(Clause, Literal, Atoms)
    ;   clause_atoms(Clause, Literal, Atoms),
        publish_hypothesis(Head, Atoms, _)
    ).

positives(prover(Method, Engine, Head, Type, _), Atoms, Candidates, Covered) :-
    (   Method == parts
    ->  refined_cover(Engine, Type, Head, Atoms, Candidates, inf, Covered)
    ;   clause_cover(Engine, Type, Head, Atoms, Candidates, inf, Covered)
    ).

negatives(prover(Method, Engine, Head, _, Type), Atoms, Candidates, Max, Covered) :-
    (   Candidates == 0
    ->  Covered = 0
    ;   Method == parts
    ->  refined_cover(Engine, Type, Head, Atoms, Candidates, Max, Covered)
    ;   clause_cover(Engine, Type, Head, Atoms, Candidates, Max, Covered)
    ).
