:- module(our_features, [our_features/2]).
:- use_module(library(prolog_mr/ilp/learn/steps), [task_features/4]).
:- use_module(library(prolog_mr/ilp/learn/task), [whole_task/3]).

/** <module> The learner's features, printed as aleph_theory.pl prints Aleph's
*/

our_features(Problem, Text) :-
    whole_task(Problem, [], Task),
    task_features(Task, [], Features, _),
    with_output_to(string(Text),
                   forall(member(feature(_, Clause), Features), portray_clause(Clause))).
