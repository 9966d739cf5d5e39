:- module(prolog_mr_induce,
          [ read_all/1, read_all/2, read_all/3,
            aleph/0, begin_bg/0, end_bg/0,
            begin_in_pos/0, end_in_pos/0, begin_in_neg/0, end_in_neg/0,
            set/2, noset/1, setting/2, aleph_set/2, aleph_setting/2,
            mode/2, modeh/2, modeb/2, determination/2,
            commutative/1, symmetric/1, lazy_evaluate/1, positive_only/1, abducible/1,
            induce/0, induce_cover/0, induce_max/0, induce_features/0,
            induce/1, induce_cover/1, induce_max/1, induce_features/1,
            sat/1, reduce/0, reduce/1, addhyp/0, covers/0, covers/1, coversn/0, coversn/1,
            show/1, test/4, feature/2,
            write_rules/0, write_rules/1, write_rules/2, write_features/0, write_features/1,
            op(500, fy, #),
            op(500, fy, *)
          ]).
:- use_module(base/version, []).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2, nth1/3]).
:- use_module('ilp/learn/covering', [rule_clause/2]).
:- use_module('induce/commands').
:- use_module('induce/display', [display_topic/1, test_files/4]).
:- use_module('induce/input', [begin_examples/1, end_examples/0, read_problem/4]).
:- use_module('induce/layout', [print_clause/1, print_feature_facts/1]).
:- use_module('induce/session',
              [ recall/2, session_module/1, session_rules/1, session_setting/2, start_session/1 ]).

:- module_transparent read_all/1, read_all/2, read_all/3, aleph/0, script_module/1.

/** <module> Aleph's commands, on our learner

```
:- use_module(library(prolog_mr/induce)).       % in place of Aleph

?- read_all(train), induce, write_rules('theory.pl').
```

Both of Aleph's dialects are here: `read_all` with `induce/0`, and the one-file
form with `induce/1`. docs/ilp-scripts.md is the reference.
*/

%!  read_all(+Stem) is det.
%!  read_all(+Background, +Examples) is det.
%!  read_all(+Background, +Positives, +Negatives) is det.
%
%   Forget the last problem, and read the `.b`, `.f` and `.n` files of these
%   stems, or lists of stems, into the caller's module.

read_all(Stem) :-
    read_all(Stem, Stem, Stem).

read_all(Background, Examples) :-
    read_all(Background, Examples, Examples).

read_all(Background, Positives, Negatives) :-
    script_module(Module),
    read_problem(Module, Background, Positives, Negatives).

%   A goal such as aleph:read_all(Stem) gets here through `user`.

script_module(Module) :-
    context_module(Caller),
    (   Caller == aleph
    ->  Module = user
    ;   Module = Caller
    ).

%!  aleph is det.
%!  begin_bg is det.
%!  end_bg is det.
%!  begin_in_pos is det.
%!  end_in_pos is det.
%!  begin_in_neg is det.
%!  end_in_neg is det.
%
%   The directives of the one-file form. aleph/0 forgets the last problem.

aleph :-
    script_module(Module),
    start_session(Module).

begin_bg :- style_check(-discontiguous).
end_bg.
begin_in_pos :- begin_examples(pos).
end_in_pos :- end_examples.
begin_in_neg :- begin_examples(neg).
end_in_neg :- end_examples.

%!  set(+Name, +Value) is det.
%!  noset(+Name) is det.
%!  setting(?Name, ?Value) is nondet.
%!  aleph_set(+Name, +Value) is det.
%!  aleph_setting(?Name, ?Value) is nondet.
%!  mode(+Recall, +Template) is det.
%!  modeh(+Recall, +Template) is det.
%!  modeb(+Recall, +Template) is det.
%!  determination(+Target, +Body) is det.
%!  commutative(+Indicator) is det.
%!  symmetric(+Indicator) is det.
%!  lazy_evaluate(+Indicator) is det.
%!  positive_only(+Indicator) is det.
%!  abducible(+Indicator) is det.
%
%   These are as in a problem's files. Values are judged when the
%   learner starts.

set(Name, Value) :- in_problem(set(Name, Value)).
noset(Name) :- in_problem(noset(Name)).
setting(Name, Value) :- in_problem(setting(Name, Value)).
aleph_set(Name, Value) :- in_problem(set(Name, Value)).
aleph_setting(Name, Value) :- in_problem(setting(Name, Value)).
mode(Recall, Template) :- in_problem(mode(Recall, Template)).
modeh(Recall, Template) :- in_problem(modeh(Recall, Template)).
modeb(Recall, Template) :- in_problem(modeb(Recall, Template)).
determination(Target, Body) :- in_problem(determination(Target, Body)).
commutative(Indicator) :- in_problem(commutative(Indicator)).
symmetric(Indicator) :- in_problem(symmetric(Indicator)).
lazy_evaluate(Indicator) :- in_problem(lazy_evaluate(Indicator)).
positive_only(Indicator) :- in_problem(positive_only(Indicator)).
abducible(Indicator) :- in_problem(abducible(Indicator)).

in_problem(Goal) :-
    session_module(Module),
    @(prolog_mr_vocabulary:Goal, Module).

%!  induce is det.
%!  induce(-Clauses:list) is det.
%!  induce_cover is det.
%!  induce_cover(-Clauses:list) is det.
%!  induce_max is det.
%!  induce_max(-Clauses:list) is det.
%
%   Learn rules for the positives left, assert them, and show the theory. As in
%   Aleph, Clauses has the newest first and includes the seeds that are ruled out,
%   and the call succeeds even if Clauses does not unify. Ctrl-C keeps the rules
%   so far.

induce :- induce(_).
induce_cover :- induce_cover(_).
induce_max :- induce_max(_).

induce(Clauses) :- theory_by(induce, Clauses).
induce_cover(Clauses) :- theory_by(cover, Clauses).
induce_max(Clauses) :- theory_by(max, Clauses).

theory_by(Strategy, Clauses) :-
    induce_theory(Strategy, Learned),
    ignore(Clauses = Learned).

%!  induce_features is det.
%!  induce_features(-Clauses:list) is semidet.
%!  feature(?Number, ?Clause) is nondet.
%
%   Keep the good clauses that the searches meet, as numbered features.

induce_features :-
    induce_features(_).

induce_features(Clauses) :-
    construct_features(Clauses).

feature(Number, Clause) :-
    recall(features, Features),
    nth1(Number, Features, feature(_, Clause)).

%!  sat(+Number) is det.
%!  reduce is det.
%!  reduce(-Clause) is semidet.
%!  addhyp is det.
%!  covers is semidet.
%!  covers(-Count) is semidet.
%!  coversn is semidet.
%!  coversn(-Count) is semidet.
%
%   Build the bottom clause of a positive example; find the best clause above it;
%   add that to the theory; print the positives or negatives that it covers.

sat(Number) :- saturate(Number).
reduce :- reduce(_).
reduce(Clause) :- reduce_bottom(Best), Clause = Best.
addhyp :- add_hypothesis.
covers :- covers(_).
covers(Count) :- hypothesis_cover(pos, Count).
coversn :- coversn(_).
coversn(Count) :- hypothesis_cover(neg, Count).

%!  show(+Topic) is det.

show(Topic) :-
    must_be(nonvar, Topic),
    display_topic(Topic).

%!  test(+Files, +Flag, -Covered, -Total) is semidet.
%
%   The theory and the background prove Covered of the Total examples in a file,
%   or a list of files. If Flag is `show`, each is printed with its outcome.

test(Files, Flag, Covered, Total) :-
    test_files(Files, Flag, Proved, Total),
    Covered = Proved.

%!  write_rules is det.
%!  write_rules(+File) is det.
%!  write_rules(+File, +Module) is det.
%!  write_features is det.
%!  write_features(+File) is det.
%
%   Without File, write to the one that the setting `rulefile` or `featurefile`
%   names, if any. Module has no effect, in Aleph as here.

write_rules :-
    forall(session_setting(rulefile, File), write_rules(File)).

write_rules(File) :-
    session_rules(Rules),
    write_file(File, write,
               forall(( member(Rule, Rules), rule_clause(Rule, Clause) ), print_clause(Clause))).

write_rules(File, _) :-
    write_rules(File).

write_features :-
    forall(session_setting(featurefile, File), write_features(File)).

write_features(File) :-
    (   recall(features, Features)
    ->  true
    ;   Features = []
    ),
    write_file(File, write, print_feature_facts(Features)).
