:- module(prolog_mr_expansion,
          [ make_search/2,              % +Fields, -Search
            search_criteria/2,          % +Search, -Criteria
            search_lattice/2,           % +Search, -Lattice
            set_method_of_search/3,     % +Method, +Search0, -Search
            root_node/6,                % +Search, +Root, +Pos-Neg, +Best0, -Best, -Kept
            expand/8,                   % +Mode, +Nodes, +Search, +Count0, -Count, +Best0, -Best,
                                        % -Kept
            node_clause/3               % +Search, +Node, -Clause
          ]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../acceptance',
              [ acceptable/2, clause_value/6, most_negatives/5, new_best/3, pruned/2,
                search_key/5, violates_constraint/2 ]).
:- use_module('../../coverage/engine', [clause_cover/7, refined_cover/7]).
:- use_module('../refinement',
              [add_literal/4, atoms_clause/3, clause_atoms/3, dependents/3, relevant_atoms/3]).
:- use_module('../scoring', [value/5]).
:- use_module('../../problem/vocabulary', [publish_hypothesis/3]).
:- use_module(board, [announce/1]).
:- use_module(recursion, [recursive_cover/7]).

:- set_prolog_flag(optimise, true).

/** <module> The children of one clause

The children of a clause add one literal: first each _dependent_ of its last
literal, and then the last literal of each later _sibling_ that was kept. Such a
child covers at most what both siblings cover. A clause that may still be refined
is kept, as

    Key-node(Literal, Pos, Neg, Length, Parent)

where Pos and Neg are its cover, and Parent is the clause before Literal. Any other
child is a _leaf_. It matters only if it becomes the best (see acceptance.pl), and
a few negatives usually show that it does not.

What stays the same throughout a search:

  - criteria, lattice, head: as in acceptance.pl and refinement.pl.
  - hooks: the task's.
  - method: `whole` if each clause must be proved whole. With `parts`, only a
    recursive one must. `facts` is `parts` where all literals are ground facts,
    and `tabled` where a target is tabled.
  - prover: prover(Engine, GeneralHead, PosType, NegType).

These are the learner's inner loops, so they read all terms by position.
*/

:- record search(criteria, hooks, method, prover, lattice, head).

%!  root_node(+Search, +Root, +Cover:pair, +Best0, -Best, -Kept:list) is det.
%
%   Judge the bare head, which is clause number 1.

root_node(Search, root(_, Literal, Clause, _), Pos-Neg, Best0, Best, Kept) :-
    child(Literal, known, Pos, Neg, frame(keep, Search, Clause, 0), 1, Best0, Best, Kept, []).

%!  node_clause(+Search, +Node, -Clause) is det.

node_clause(Search, node(Last, _, _, _, Parent), Clause) :-
    search_method(Search, Method),
    add_literal(Method, Last, Parent, Clause).

%!  expand(+Mode, +Nodes:list, +Search, +Count0, -Count, +Best0, -Best, -Kept:list) is det.
%
%   Judge the children of the first of Nodes, which its later siblings follow. Count0
%   clauses have been built before. Mode is `keep`, or `scan` to take every child
%   for a leaf. Both give the same Count and Best.

expand(Mode, [_-node(Last, Pos, Neg, Length, Parent)|Siblings], Search,
       Count0, Count, Best0, Best, Kept) :-
    Search = search(criteria(_, _, _, _, _, Noise, _, _, _), _, Method, _, Lattice, _),
    add_literal(Method, Last, Parent, Clause),
    dependents(Lattice, Last, Dependents),
    Frame = frame(Mode, Search, Clause, Length),
    Clause = clause(_, Numbers, Unknown, _, _, Reach, Anchored, _),
    dependent_children(Dependents, Unknown, Numbers, Pos, Neg, Frame,
                       Count0, Count1, Best0, Best1, Kept, Kept1),
    Last = body_literal(_, _, _, Out, _, _, _),
    Best1 = best(_, _, Limit, _, _),
    (   Mode == keep
    ->  sibling_children(Siblings, Out, Pos, Neg, Frame, none, Count1, Count, Best1, Best, Kept1)
    ;   Kept1 = [],
        scan_siblings(Siblings, Out, Anchored, Reach, Neg, Noise, none, Pos-Frame,
                      Limit, Count1, Count, Best1, Best)
    ).

dependent_children([], _, _, _, _, _, Count, Count, Best, Best, Kept, Kept).
dependent_children([Literal|Literals], Unknown, Numbers, Pos, Neg, Frame,
                   Count0, Count, Best0, Best, Kept0, Kept) :-
    Literal = body_literal(Number, _, In, _, _, _, _),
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

% A sibling that takes one of the outputs LastOut has been tried as a dependent. Most
% others are just like the one before, as its Model, and then so are their children.
sibling_children([], _, _, _, _, _, Count, Count, Best, Best, []).
sibling_children([_-Sibling|Siblings], LastOut, Pos, Neg, Frame, Model,
                 Count0, Count, Best0, Best, Kept) :-
    Sibling = node(Literal, SiblingPos, SiblingNeg, _, _),
    Literal = body_literal(_, _, In, _, Weight, _, Variables),
    Best0 = best(_, _, Limit, _, _),
    Count1 is Count0 + 1,
    (   Count0 >= Limit
    ->  Count = Count0,
        Best = Best0,
        Kept = []
    ;   In \== 0,
        In /\ LastOut =\= 0
    ->  sibling_children(Siblings, LastOut, Pos, Neg, Frame, Model, Count0, Count, Best0, Best, Kept)
    ;   Model = model(SiblingPos, SiblingNeg, Weight, Linked, key(First, Second, _)-Child),
        Variables /\ Linked =:= 0
    ->  Child = node(_, ChildPos, ChildNeg, Length, Clause),
        Kept = [key(First, Second, Count1)-node(Literal, ChildPos, ChildNeg, Length, Clause)|Rest],
        sibling_children(Siblings, LastOut, Pos, Neg, Frame, Model, Count1, Count, Best0, Best, Rest)
    ;   sibling_child(Sibling, Pos, Neg, Frame, Count1, Best0, Best1, Kept, Rest),
        (   Kept \== Rest,
            Kept = [Entry|_],
            model(Frame, Sibling, Entry, Next)
        ->  true
        ;   same_term(Best0, Best1)
        ->  Next = Model
        ;   Next = none
        ),
        sibling_children(Siblings, LastOut, Pos, Neg, Frame, Next, Count1, Count, Best1, Best, Rest)
    ).

% The child of Sibling needed no proof, since it has none of the variables Linked. Its
% literal played no other part, and it has too many negatives to be the best.
model(frame(_, Search, Clause, _), Sibling, Entry, model(Pos, Neg, Weight, Linked, Entry)) :-
    Search = search(criteria(Measure, _, _, _, _, Noise, _, _, _), [], Method, _, _, _),
    Sibling = node(body_literal(_, _, _, _, Weight, _, Variables), Pos, Neg, _, _),
    Clause = clause(_, _, _, _, _, Reach, Anchored, _),
    (   Method == facts,
        Reach /\ Anchored =:= 1
    ->  Linked = Anchored
    ;   Linked = Reach
    ),
    Variables /\ Linked =:= 0,
    Measure \= user(_),
    Entry = _-node(_, _, ChildNeg, _, _),
    popcount(ChildNeg) > Noise.

% As sibling_children/11, for leaves. Most siblings can rule out no negative that the
% two clauses both cover, and those are too many. Noisy is the last cover that showed it.
scan_siblings([], _, _, _, _, _, _, _, _, Count, Count, Best, Best).
scan_siblings([_-Sibling|Siblings], LastOut, Anchored, Reach, Neg, Noise, Noisy, Context,
              Limit, Count0, Count, Best0, Best) :-
    Sibling = node(body_literal(_, _, In, _, _, _, Variables), _, SiblingNeg, _, _),
    Count1 is Count0 + 1,
    (   Count0 >= Limit
    ->  Count = Count0,
        Best = Best0
    ;   In \== 0,
        In /\ LastOut =\= 0
    ->  scan_siblings(Siblings, LastOut, Anchored, Reach, Neg, Noise, Noisy, Context,
                      Limit, Count0, Count, Best0, Best)
    ;   (   Variables /\ Anchored =:= 0
        ->  true
        ;   Variables /\ Reach =:= 0
        ),
        (   SiblingNeg == Noisy
        ->  true
        ;   popcount(Neg /\ SiblingNeg) > Noise
        )
    ->  scan_siblings(Siblings, LastOut, Anchored, Reach, Neg, Noise, SiblingNeg, Context,
                      Limit, Count1, Count, Best0, Best)
    ;   Context = Pos-Frame,
        sibling_child(Sibling, Pos, Neg, Frame, Count1, Best0, Best1, _, _),
        Best1 = best(_, _, Limit1, _, _),
        scan_siblings(Siblings, LastOut, Anchored, Reach, Neg, Noise, Noisy, Context,
                      Limit1, Count1, Count, Best1, Best)
    ).

% Aleph takes the intersection on trust wherever a literal has none of the clause's
% outputs, even a recursive one, which a Reach would not rule out.
sibling_child(node(Literal, SiblingPos, SiblingNeg, _, _), Pos0, Neg0, Frame, Count,
              Best0, Best, Kept, Tail) :-
    Frame = frame(_, _, clause(_, _, _, Outputs, _, Reach, _, _), _),
    Literal = body_literal(_, _, _, _, _, _, Variables),
    Pos is Pos0 /\ SiblingPos,
    Neg is Neg0 /\ SiblingNeg,
    (   Variables /\ Reach =:= 0
    ->  Cover = known
    ;   Variables /\ Outputs =:= 0
    ->  Cover = known
    ;   Cover = unknown
    ),
    child(Literal, Cover, Pos, Neg, Frame, Count, Best0, Best, Kept, Tail).

%   child(+Literal, +Cover, +Pos0, +Neg0, +Frame, +Count, +Best0, -Best, -Kept, ?Tail)
%
%   Judge the clause of Frame with Literal added, which is clause number Count.
%   It covers at most Pos0 and Neg0, and exactly those if Cover is `known`. It is
%   dropped unless it covers Floor positives.

child(Literal, Cover, Pos0, Neg0, frame(Mode, Search, Clause, Length0), Count,
      Best0, Best, Kept, Tail) :-
    Search = search(criteria(_, _, Longest, Least, Slope, _, _, _, _), Hooks, _, _, _, _),
    Best0 = best(_, Promising, _, _, _),
    Literal = body_literal(_, _, _, _, Weight, _, _),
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
        (   Mode == keep,
            Length < Longest
        ->  Kept = [Entry|Tail],
            inner_child(Cover, Search, Clause, Literal, Length, Floor, Pos0, Neg0, Count,
                        Best0, Best, Entry)
        ;   Kept = Tail,
            leaf_child(Cover, Search, Clause, Literal, Length, Floor, Pos0, Neg0, Best0, Best)
        )
    ->  true
    ;   Best = Best0,
        Kept = Tail
    ).

%   A child that may be refined needs its whole cover. Fails if it is dropped. The seed
%   itself shows that facts hold if no variable links them to the head.

inner_child(Cover, Search, Clause, Literal, Length, Floor, Pos0, Neg0, Count, Best0, Best,
            Key-node(Literal, Pos, Neg, Length, Clause)) :-
    Search = search(criteria(Measure, Order, _, _, _, Noise, _, _, _), _, Method, _, _, _),
    Best0 = best(Top, _, _, Tie, _),
    (   (   Cover == known
        ->  true
        ;   Method == facts,
            adrift(Clause, Literal)
        )
    ->  Pos = Pos0,
        Neg = Neg0,
        P is popcount(Pos)
    ;   proof(Search, Clause, Literal, Proof),
        covered(Proof, pos, Pos0, inf, Pos),
        P is popcount(Pos),
        (   P >= Floor
        ->  true
        ;   Pos0 == 0
        ),
        covered(Proof, neg, Neg0, inf, Neg)
    ),
    N is popcount(Neg),
    (   Tie = P-Length
    ->  Neg0 == 0
    ;   true
    ),
    child_value(Measure, P, N, Length, Search, Clause, Literal, Value),
    search_key(Order, Length, Value, Count, Key),
    (   N =< Noise,
        Value > Top,
        complete(Search, Clause, Literal),
        improved(Search, Clause, Literal, Pos, label(P, N, Length, Value), Better)
    ->  Best = Better
    ;   Best = Best0
    ).

%   Fails unless the child is the new Best.

leaf_child(Cover, Search, Clause, Literal, Length, Floor, Pos0, Neg0, Best0, Best) :-
    Search = search(Criteria, _, _, _, _, _),
    Criteria = criteria(Measure, _, _, _, _, Noise, _, _, _),
    Best0 = best(Top, _, _, _, _),
    Pos0 \== 0,
    (   Cover == known
    ->  popcount(Neg0) =< Noise,
        Pos = Pos0,
        Neg = Neg0,
        complete(Search, Clause, Literal)
    ;   complete(Search, Clause, Literal),
        (   adrift(Clause, Literal)
        ->  popcount(Neg0) =< Noise
        ;   true
        ),
        proof(Search, Clause, Literal, Proof),
        leaf_cover(Proof, Criteria, Top, Length, Floor, Pos0, Neg0, Pos, Neg)
    ),
    P is popcount(Pos),
    N is popcount(Neg),
    child_value(Measure, P, N, Length, Search, Clause, Literal, Value),
    Value > Top,
    improved(Search, Clause, Literal, Pos, label(P, N, Length, Value), Best).

leaf_cover(Proof, Criteria, Top, Length, Floor, Pos0, Neg0, Pos, Neg) :-
    Most is popcount(Pos0),
    (   Proof = parts(_, _),
        popcount(Neg0) < 32*Most
    ->  most_negatives(Criteria, Top, Most, Length, Max),
        covered(Proof, neg, Neg0, Max, Neg),
        covered(Proof, pos, Pos0, inf, Pos),
        popcount(Pos) >= Floor
    ;   covered(Proof, pos, Pos0, inf, Pos),
        P is popcount(Pos),
        P >= Floor,
        most_negatives(Criteria, Top, P, Length, Max),
        covered(Proof, neg, Neg0, Max, Neg)
    ).

%   No chain of variables links Literal to the head, so it holds for all examples or none.

adrift(clause(_, _, _, _, _, _, Anchored, _), body_literal(_, _, _, _, _, _, Variables)) :-
    Variables /\ Anchored =:= 0,
    Anchored \== -1.

%   The child supplies the head's outputs.

complete(search(criteria(_, _, _, _, _, _, Wanted, _, _), _, _, _, _, _),
         clause(_, _, Unknown, _, _, _, _, _), body_literal(_, _, _, Out, _, _, _)) :-
    (   Wanted == 0
    ->  true
    ;   Wanted /\ Unknown /\ \Out =:= 0
    ).

child_value(Measure, P, N, Length, Search, Clause, Literal, Value) :-
    (   Measure = user(_)
    ->  child_clause(Search, Clause, Literal, Child),
        clause_value(Measure, P, N, Length, Child, Value)
    ;   value(Measure, P, N, Length, Value)
    ).

pruned_child(Search, Clause, Literal) :-
    search_criteria(Search, Criteria),
    child_clause(Search, Clause, Literal, Child),
    pruned(Criteria, Child).

improved(Search, Clause, Literal, Pos, Label, Best) :-
    search_criteria(Search, Criteria),
    acceptable(Criteria, Label),
    child_clause(Search, Clause, Literal, Child),
    \+ violates_constraint(Criteria, Child),
    Rule = rule(Child, Pos, Label),
    new_best(Criteria, Rule, Best),
    announce(Rule).

child_clause(Search, Clause, Literal, Child) :-
    search_head(Search, Head),
    clause_atoms(Clause, Literal, Atoms),
    atoms_clause(Head, Atoms, Child).

%   A child is proved whole, as the candidate that a target stands for, or else just
%   by the literals that can affect its last one.

proof(search(_, _, Method, Prover, _, Head), Clause, Literal, Proof) :-
    Clause = clause(_, _, _, _, _, _, Anchored, _),
    Literal = body_literal(_, _, _, _, _, _, Variables),
    (   Anchored \== -1,
        getbit(Variables, 0) =:= 0
    ->  relevant_atoms(Clause, Literal, Atoms),
        Proof = parts(Prover, Atoms)
    ;   clause_atoms(Clause, Literal, Atoms),
        (   Method == parts
        ->  Proof = whole(recursive_cover, Prover, Head, Atoms)
        ;   publish_hypothesis(Head, Atoms, _),
            Proof = whole(clause_cover, Prover, Head, Atoms)
        )
    ).

covered(parts(prover(Engine, Head, PosType, NegType), Atoms), Sign, Candidates, Max, Covered) :-
    (   Candidates == 0
    ->  Covered = 0
    ;   Sign == pos
    ->  refined_cover(Engine, PosType, Head, Atoms, Candidates, Max, Covered)
    ;   refined_cover(Engine, NegType, Head, Atoms, Candidates, Max, Covered)
    ).
covered(whole(Cover, prover(Engine, _, PosType, NegType), Head, Atoms), Sign, Candidates, Max,
        Covered) :-
    memberchk(Sign-Type, [pos-PosType, neg-NegType]),
    call(Cover, Engine, Type, Head, Atoms, Candidates, Max, Covered).
