:- module(prolog_mr_queries,
          [ search_findall/4,           % ?Template, :Goal, -List, +Options
            search_aggregate_all/4,     % +Spec, :Goal, -Result, +Options
            search_once/2,              % :Goal, +Options
            search_forall/3,            % :Condition, :Action, +Options
            search_include/4,           % :Test, :Data, -Items, +Options
            search_minimum/3            % ?Cost, :Goal, +Options
          ]).
:- use_module(library(aggregate), [aggregate_all/3]).
:- use_module(library(apply), [foldl/4, include/3, maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../job/data', [whole_list/1]).
:- use_module('../job/map', [map/5]).
:- use_module(harvest, [harvest/5, solution_list/2]).
:- use_module(trial, [in_place/2, obstacle/2, search/4]).
:- autoload(frontier, [search_value/5]).

:- meta_predicate
    search_findall(?, 0, -, +),
    search_aggregate_all(?, 0, -, +),
    search_once(0, +),
    search_forall(0, 0, +),
    search_include(1, :, -, +),
    search_minimum(?, 0, +).

/** <module> The built-ins that search, on every worker

Each has two ways to its answer: the built-in, and the values of a split search. trial.pl chooses.
The public names, and what they promise, are in library(prolog_mr).
*/

%!  search_findall(?Template, :Goal, -List:list, +Options:list) is semidet.

search_findall(Template, Goal, List, Options) :-
    search(Goal, Options, findall(Template, Goal, All), split_findall(Template, Goal, All)),
    List = All.

split_findall(Template, Goal, All, Search) :-
    findall(Some, search_value(Search, all, Template, Goal, Some), Values),
    foldl(add_solutions, Values, All, []).

add_solutions(Value, All, Later) :-
    solution_list(Value, Solutions),
    append(Solutions, Later, All).

%!  search_aggregate_all(+Spec, :Goal, -Result, +Options:list) is semidet.

search_aggregate_all(Spec, Quantified, Result, Options) :-
    (   foldable(Spec, _)
    ->  Goal = Quantified
    ;   unquantified(Quantified, Goal)
    ),
    search((Goal, _ is Spec), Options, aggregate_all(Spec, Goal, Total),
           split_aggregate_all(Spec, Goal, Total)),
    Result = Total.

unquantified(Module:(_^Inner), Goal) => unquantified(Module:Inner, Goal).
unquantified(Plain, Goal) => Goal = Plain.

% Workers fold their own solutions while that is exact. Otherwise the built-in sees them all.
split_aggregate_all(Spec, Goal, Result, Search) :-
    (   foldable(Spec, Template),
        catch(findall(Value, search_value(Search, fold, Template, Goal, Value), Values),
              prolog_mr(unsplit(inexact)),
              fail)
    ->  (   Values = [Folded]
        ->  (   compound_name_arguments(Folded, _, [Number])
            ->  Result = Number
            ;   Result = Folded
            )
        ;   aggregate_all(Spec, fail, Result)
        )
    ;   term_variables(Spec, Variables),
        copy_term_nat(Spec-Variables, Plain-Solution),
        aggregate_all(Plain,
                      (   search_value(Search, all, Variables, Goal, Value),
                          solution_list(Value, Some),
                          member(Solution, Some)
                      ),
                      Result)
    ).

foldable(count, Template) =>
    Template = sum(1).
foldable(Spec, Template) =>
    compound(Spec),
    compound_name_arity(Spec, Name, Arity),
    memberchk(Name/Arity, [sum/1, max/1, min/1, max/2, min/2]),
    Template = Spec.

%!  search_once(:Goal, +Options:list) is semidet.

search_once(Goal, Options) :-
    search(Goal, Options, Goal, split_once(Goal)).

split_once(Goal, Search) :-
    all_variables(Goal, Variables),
    once(search_value(Search, first, Variables, Goal, Copies)),
    become(Variables, Copies).

% Goal can bind and constrain the variables that its constraints lead to.
all_variables(Term, Variables) :-
    term_attvars(Term, Constrained),
    maplist(get_attrs, Constrained, Attributes),
    term_variables(Term-Constrained-Attributes, Variables).

% Copies hold what is left of the constraints, so the old ones go.
become(Variables, Copies) :-
    maplist(del_attrs, Variables),
    Variables = Copies.

%!  search_forall(:Condition, :Action, +Options:list) is semidet.

search_forall(Condition, Action, Options) :-
    Goal = system:( call(Condition), \+ Action ),
    search(Goal, Options, forall(Condition, Action), split_forall(Goal)).

split_forall(Goal, Search) :-
    \+ search_value(Search, first, true, Goal, _).

%!  search_minimum(?Cost, :Goal, +Options:list) is semidet.

search_minimum(Cost, Goal, Options) :-
    all_variables(Cost-Goal, Variables),
    Template = min(Cost, Variables),
    search((Goal, _ is Cost), Options,
           harvest(minimum, Template, Goal, inf, [value(Best)]),
           split_minimum(Template, Goal, Best)),
    Best = min(_, Copies),
    become(Variables, Copies).

split_minimum(Template, Goal, Best, Search) :-
    search_value(Search, minimum, Template, Goal, Best).

%!  search_include(:Test, :Data, -Items:list, +Options:list) is semidet.

search_include(Test, Data, Items, Options) :-
    strip_module(Data, _, Source),
    (   whole_list(Source)
    ->  include_list(Test, Source, Kept, Options)
    ;   ground(Test),
        \+ obstacle(call(Test, _), _)
    ->  map(prolog_mr_queries:kept(Test), none, Data, [on_failure(skip)|Options], Kept)
    ;   map(system:(=), none, Data, Options, List),
        include_list(Test, List, Kept, Options)
    ),
    Items = Kept.

:- public kept/3.
:- meta_predicate kept(1, ?, -).

kept(Test, Item, Item) :-
    call(Test, Item).

include_list(Test, List, Kept, Options) :-
    (   ground(List)
    ->  term_variables(Test, Shared),
        Unbound = ( is_most_general_term(Shared) -> true ; throw(prolog_mr(unsplit(binds))) ),
        Goal = system:( lists:member(Item, List), ( call(Test, Item) -> Unbound ) ),
        search(Goal, Options, include(Test, List, Kept), split_findall(Item, Goal, Kept))
    ;   in_place(binds, include(Test, List, Kept))
    ).
