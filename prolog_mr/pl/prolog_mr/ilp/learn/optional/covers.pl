:- module(prolog_mr_covers,
          [ task_cover/6,               % +Task, +Sign, +Clause, +Candidates, +Max, -Covered
            below_ceiling/4,            % +Criteria, +Best, +P, +Length
            may_generalise/1,           % +Criteria
            possible_negatives/2,       % +Neg, -Set
            common_negatives/3,         % +Neg1, +Neg2, -Neg
            too_few_positives/3,        % +Criteria, +Best, +Child
            reference_positives/3,      % +Task, +Left, -Pos
            child_cover/5               % +Criteria, +Best, +Child, -Cover, -Counts
          ]).
:- use_module(library(apply), [foldl/4, include/3]).
:- use_module('../acceptance', [best_data/3, criteria_data/3, violates_constraint/2]).
:- use_module('../scoring', [posonly_ceiling/4]).
:- use_module('../task', [ task_engine/2, task_module/2, task_neg/2, task_pos/2, task_rival/2,
                           task_setting/3, task_types/2 ]).
:- use_module('../../coverage/bitset', [bitset_list/2, bitset_prefix/3, list_bitset/2]).
:- use_module('../../coverage/engine', [clause_cover/7]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module('../../coverage/shield', [shielded/1]).
:- use_module('../../problem/vocabulary', [publish_hypothesis/3]).
:- use_module(children, [child_data/3]).
:- autoload(library(time), [call_with_time_limit/3]).

/** <module> The covers of the general search

`prooftime` and the `lazy_*` settings let a search go on with a cover that is
not the true one. Since that changes which clauses it meets and prefers, the
learner must be inexact in the same way as Aleph.
*/

%!  task_cover(+Task, +Sign, +Clause, +Candidates, +Max, -Covered) is semidet.
%
%   As clause_cover/7, on the `pos` or `neg` examples of Task. A proof that takes
%   longer than `prooftime` fails. With `proof_strategy=sld`, Clause covers every
%   example that the program proves with it.

task_cover(Task, Sign, Clause, Candidates, Max, Covered) :-
    task_setting(Task, prooftime, Seconds),
    (   Seconds =:= inf
    ->  proofs(Task, Sign, Clause, Candidates, Max, Covered)
    ;   Proofs = proofs(Task, Sign, Clause, Candidates, Max, Covered),
        catch(once(shielded(call_with_time_limit(Seconds, Proofs, prooftime))),
              time_limit_exceeded(prooftime),
              one_by_one(Task, Sign, Clause, Candidates, Max, Covered))
    ).

%   A timer costs more than most proofs, so each gets its own only if all of them
%   together took too long.

one_by_one(Task, Sign, Clause, Candidates, Max, Covered) :-
    (   popcount(Candidates) > 1
    ->  bitset_list(Candidates, Numbers),
        include(covers_example(Task, Sign, Clause), Numbers, Found),
        list_bitset(Found, Covered),
        popcount(Covered) =< Max
    ;   Covered = 0
    ).

covers_example(Task, Sign, Clause, Number) :-
    Single is 1 << Number,
    task_cover(Task, Sign, Clause, Single, inf, Single).

proofs(Task, Sign, Clause, Candidates, Max, Covered) :-
    task_engine(Task, Engine),
    task_types(Task, PosType-NegType),
    memberchk(Sign-Type, [pos-PosType, neg-NegType]),
    clause_literals(Clause, Head, Atoms),
    findall(Set,
            ( publish_hypothesis(Head, Atoms, _),
              (   task_setting(Task, proof_strategy, sld)
              ->  task_module(Task, Module),
                  findall(Goal, example_target(Module, Type, Goal), Goals),
                  foldl(add_proved(Engine, Type, Candidates, Max), Goals, 0, Set)
              ;   clause_cover(Engine, Type, Head, Atoms, Candidates, Max, Set)
              )
            ),
            [Covered]).

example_target(Module, Type, Goal) :-
    Module:'$example_of'(Type, Name/Arity),
    functor(Goal, Name, Arity),
    Module:'$target'(Goal, _).

add_proved(Engine, Type, Candidates, Max, Goal, Set0, Set) :-
    clause_cover(Engine, Type, Goal, [Goal], Candidates, Max, Proved),
    Set is Set0 \/ Proved,
    popcount(Set) =< Max.

%!  child_cover(+Criteria, +Best, +Child, -Cover:pair, -Counts:pair) is semidet.
%
%   Cover has the positives and negatives that the search credits to Child, and
%   Counts their numbers in its label. Fails if the search drops Child.

child_cover(Criteria, Best, Child, Pos-Neg, P-N) :-
    child_data(pos, Child, Pos0),
    child_data(neg, Child, Neg0),
    child_data(length, Child, Length),
    (   unproved(Criteria, Child)
    ->  Pos-Neg = Pos0-Neg0,
        P is popcount(Pos),
        criteria_data(slope, Criteria, Slope),
        P >= Slope*Length,
        negative_count(Neg, N)
    ;   (   Pos0 == 0
        ->  Pos-P = 0-0
        ;   Most is popcount(Pos0),
            promising(Criteria, Best, Most, Length),
            proved(Criteria, Child, pos, Pos0, inf, Pos),
            P is popcount(Pos),
            promising(Criteria, Best, P, Length)
        ),
        (   Neg0 == 0
        ->  Neg-N = 0-0
        ;   negatives(Criteria, Best, Child, P, Neg, N)
        )
    ).

unproved(Criteria, Child) :-
    criteria_data(task, Criteria, Task),
    (   task_setting(Task, lazy_on_cost, true)
    ->  true
    ;   task_setting(Task, lazy_on_contradiction, true),
        child_data(clause, Child, Clause),
        violates_constraint(Criteria, Clause)
    ).

%!  may_generalise(+Criteria) is semidet.
%
%   A refinement may cover more than its parent, so no cover is too small to go on.

may_generalise(Criteria) :-
    criteria_data(task, Criteria, Task),
    task_setting(Task, refine, user).

promising(Criteria, _, P, Length) :-
    may_generalise(Criteria),
    !,
    criteria_data(slope, Criteria, Slope),
    P >= Slope*Length.
promising(Criteria, Best, P, Length) :-
    criteria_data(least, Criteria, Least),
    criteria_data(slope, Criteria, Slope),
    best_data(promising, Best, Promising),
    P >= max(Least, Promising + Slope*Length),
    \+ below_ceiling(Criteria, Best, P, Length).

%!  below_ceiling(+Criteria, +Best, +P, +Length) is semidet.
%
%   Under `posonly`, no refinement of a clause with P positives can beat Best.

below_ceiling(Criteria, Best, P, Length) :-
    criteria_data(measure, Criteria, posonly(Size)),
    criteria_data(task, Criteria, Task),
    task_setting(Task, ignore_ceiling, false),
    \+ may_generalise(Criteria),
    best_data(value, Best, Top),
    posonly_ceiling(Size, max(1, P), Length, Ceiling),
    Ceiling =< Top.

negatives(Criteria, Best, Child, P, Neg, N) :-
    criteria_data(task, Criteria, Task),
    child_data(length, Child, Length),
    (   task_setting(Task, lazy_negs, true),
        \+ task_setting(Task, evalfn, posonly)
    ->  counted_negatives(Criteria, Best, Child, P, Neg)
    ;   \+ best_data(tie, Best, P-Length),
        most_negatives(Criteria, Best, Child, P, Max),
        Max >= 0,
        child_data(neg, Child, Candidates),
        proved(Criteria, Child, neg, Candidates, Max, Neg)
    ),
    negative_count(Neg, N).

%   Aleph counts the negatives of a clause of full length first, unless it may generalise.
%   The positives that it then compares are those that the clause might cover.

compared_positives(Criteria, Child, P, Compared) :-
    (   negatives_first(Criteria, Child)
    ->  child_data(pos, Child, Possible),
        Compared is popcount(Possible)
    ;   Compared = P
    ).

negatives_first(Criteria, Child) :-
    child_data(length, Child, Length),
    criteria_data(longest, Criteria, Length),
    \+ may_generalise(Criteria).

most_negatives(Criteria, Best, Child, P, Max) :-
    child_data(length, Child, Length),
    (   \+ criteria_data(longest, Criteria, Length)
    ->  Max = inf
    ;   compared_positives(Criteria, Child, P, Compared),
        rival_negatives(Criteria, Best, Compared, Rival),
        criteria_data(task, Criteria, Task),
        task_setting(Task, explore, false)
    ->  Max is Rival - 1
    ;   allowed_negatives(Criteria, P, Max)
    ).

%   With `lazy_negs`, counting stops at the first negative too many. The cover is then
%   Counted/Untried, where Untried are all the negatives after the last one counted.

counted_negatives(Criteria, Best, Child, P, Neg) :-
    compared_positives(Criteria, Child, P, Compared),
    (   rival_negatives(Criteria, Best, Compared, Allowed)
    ->  true
    ;   allowed_negatives(Criteria, Compared, Allowed)
    ),
    criteria_data(task, Criteria, Task),
    child_data(clause, Child, Clause),
    child_data(neg, Child, Neg0),
    (   \+ child_data(cover, Child, known)
    ->  possible_negatives(Neg0, Candidates),
        count_on(Task, Clause, 0/Candidates, Allowed, Neg)
    ;   Neg0 = _/_
    ->  count_on(Task, Clause, Neg0, Allowed, Neg)
    ;   Neg = Neg0
    ).

%   A count that is already past the point where it should stop runs to the end.

count_on(Task, Clause, Counted0/Candidates, Allowed, Counted/Untried) :-
    Missing is Allowed + 1 - popcount(Counted0),
    (   Missing < 0
    ->  task_cover(Task, neg, Clause, Candidates, inf, Covered)
    ;   first_negatives(Task, Clause, Candidates, Missing, Missing, Covered)
    ),
    Counted is Counted0 \/ Covered,
    (   Counted =:= 0
    ->  Untried = 0
    ;   task_neg(Task, Neg),
        Untried is Neg /\ (-2 << msb(Counted))
    ).

%   The candidates are proved in batches, which double in Size.

first_negatives(Task, Clause, Candidates, Size, Count, Covered) :-
    (   ( Count =:= 0 ; Candidates =:= 0 )
    ->  Covered = 0
    ;   bitset_prefix(Candidates, Size, Batch),
        task_cover(Task, neg, Clause, Batch, inf, All),
        bitset_prefix(All, Count, First),
        Later is Candidates xor Batch,
        Double is 2 * Size,
        Missing is Count - popcount(First),
        first_negatives(Task, Clause, Later, Double, Missing, Rest),
        Covered is First \/ Rest
    ).

negative_count(Counted/_, N) => N is popcount(Counted).
negative_count(Set, N) => N is popcount(Set).

%!  possible_negatives(+Neg, -Set) is det.
%!  common_negatives(+ParentNeg, +SiblingNeg, -Neg) is semidet.
%
%   Unless both covers have negatives left untried, Aleph forgets those of one of them.
%   If both come from a count, it makes no child, except of a parent with none counted.

possible_negatives(Counted/Untried, Set) => Set is Counted \/ Untried.
possible_negatives(Neg, Set) => Set = Neg.

common_negatives(Counted1/Untried1, Counted2/Untried2, Neg), Untried1 > 0, Untried2 > 0 =>
    Counted is Counted1 /\ Counted2,
    First is lsb((Counted1 \/ Untried1) /\ (Counted2 \/ Untried2) /\ \Counted),
    Untried is (Untried1 \/ Untried2) /\ (-1 << First),
    Neg = Counted/Untried.
common_negatives(Counted/_, _/_, Neg) =>
    Counted =:= 0,
    Neg = 0.
common_negatives(Counted/_, Set, Neg) => Neg is Counted /\ Set.
common_negatives(Set, Counted/_, Neg) => Neg is Counted /\ Set.
common_negatives(Set, Other, Neg) => Neg is Set /\ Other.

%!  too_few_positives(+Criteria, +Best, +Child) is semidet.
%
%   Aleph gets as far as the positives of Child, and finds too few.

too_few_positives(Criteria, Best, Child) :-
    \+ unproved(Criteria, Child),
    child_data(pos, Child, Possible),
    Possible > 0,
    proved(Criteria, Child, pos, Possible, inf, Pos),
    criteria_data(least, Criteria, Least),
    popcount(Pos) < Least,
    (   negatives_first(Criteria, Child),
        \+ child_data(neg, Child, 0)
    ->  Most is popcount(Possible),
        negatives(Criteria, Best, Child, Most, _, _)
    ;   true
    ).

%!  reference_positives(+Task, +Left, -Pos) is det.
%
%   `minposfrac` and `wracc` refer to the positives Left in `induce`, and otherwise to all.

reference_positives(Task, Left, Pos) :-
    (   task_setting(Task, greedy, false)
    ->  task_pos(Task, Pos)
    ;   Pos = Left
    ).

%   Under the default order and measure, a clause with as many positives as the
%   best one is held to its negatives.

rival_negatives(Criteria, Best, P, N) :-
    criteria_data(order, Criteria, bf),
    criteria_data(measure, Criteria, coverage),
    (   best_data(result, Best, rule(_, _, Label))
    ->  true
    ;   criteria_data(task, Criteria, Task),
        task_rival(Task, Label)
    ),
    Label = label(P, N, _, _).

allowed_negatives(Criteria, P, Allowed) :-
    criteria_data(noise, Criteria, Noise),
    criteria_data(task, Criteria, Task),
    task_setting(Task, minacc, MinAcc),
    (   MinAcc > 0
    ->  Allowed is min(Noise, integer((1 - MinAcc) * P / MinAcc))
    ;   Allowed = Noise
    ).

proved(Criteria, Child, Sign, Candidates, Max, Covered) :-
    (   child_data(cover, Child, known)
    ->  popcount(Candidates) =< Max,
        Covered = Candidates
    ;   criteria_data(task, Criteria, Task),
        child_data(clause, Child, Clause),
        task_cover(Task, Sign, Clause, Candidates, Max, Covered)
    ).
