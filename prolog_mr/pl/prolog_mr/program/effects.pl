:- module(prolog_mr_effects,
          [ pure_goal/2,                % +Definer, +Goal
            varying/1,                  % @Expression
            safe/2,                     % ?Name, ?Arity
            arithmetic/2,               % ?Name, ?Arity
            risky/2                     % ?Name, ?Arity
          ]).

/** <module> The built-in and library predicates that only compute on terms

Whatever is not listed here is taken to have effects.
*/

%!  pure_goal(+Definer:atom, +Goal) is semidet.
%
%   Goal, which the library or system module Definer defines, has no effect
%   and depends on no state, except through the goals that it is given.

pure_goal(Library, _),
        memberchk(Library,
                  [lists, apply, pairs, ordsets, assoc, aggregate, yall, dcg_basics, strings]) =>
    true.
pure_goal(_, Goal) =>
    functor(Goal, Name, Arity, _),
    (   arithmetic(Name, Arity)
    ->  \+ varying(Goal)
    ;   once(( safe(Name, Arity) ; risky(Name, Arity) ; also_pure(Name) ))
    ).

% These take goals, or may call other predicates, which a depth bound would count.
also_pure(Name) :-
    memberchk(Name, [ findall, forall, once, call, not, ignore, bagof, setof, phrase, predsort,
                      functor, rational, string_lower, string_upper, number_string, string_code,
                      text_concat, text_to_string, divmod, compound_name_arguments, copy_term,
                      term_hash, is_dict, get_dict, put_dict, dict_pairs, '.'
                    ]).

%!  varying(@Expression) is semidet.
%
%   Expression holds a function whose value changes from call to call.

varying(Expression) :-
    callable(Expression),
    (   functor(Expression, Function, _, _),
        memberchk(Function, [random, random_float, cputime, realtime])
    ->  true
    ;   compound(Expression),
        arg(_, Expression, Argument),
        varying(Argument)
    ->  true
    ).

%!  safe(?Name, ?Arity) is nondet.
%!  arithmetic(?Name, ?Arity) is nondet.
%!  risky(?Name, ?Arity) is nondet.
%
%   A safe built-in ends, and raises no error. A risky one may do either.

safe(true, 0).
safe(otherwise, 0).
safe(fail, 0).
safe(false, 0).
safe(!, 0).
safe(=, 2).
safe(\=, 2).
safe(==, 2).
safe(\==, 2).
safe(=@=, 2).
safe(\=@=, 2).
safe(@<, 2).
safe(@>, 2).
safe(@=<, 2).
safe(@>=, 2).
safe(var, 1).
safe(nonvar, 1).
safe(atom, 1).
safe(number, 1).
safe(integer, 1).
safe(float, 1).
safe(rational, 1).
safe(string, 1).
safe(atomic, 1).
safe(compound, 1).
safe(callable, 1).
safe(is_list, 1).
safe(ground, 1).
safe(copy_term, 2).
safe(subsumes_term, 2).
safe(unify_with_occurs_check, 2).

arithmetic(is, 2).
arithmetic(<, 2).
arithmetic(>, 2).
arithmetic(=<, 2).
arithmetic(>=, 2).
arithmetic(=:=, 2).
arithmetic(=\=, 2).

risky(compare, 3).
risky(functor, 3).
risky(arg, 3).
risky(=.., 2).
risky(term_variables, 2).
risky(between, 3).
risky(succ, 2).
risky(plus, 3).
risky(length, 2).
risky(memberchk, 2).
risky(msort, 2).
risky(sort, 2).
risky(sort, 4).
risky(keysort, 2).
risky(name, 2).
risky(atom_codes, 2).
risky(atom_chars, 2).
risky(char_code, 2).
risky(atom_length, 2).
risky(atom_number, 2).
risky(number_codes, 2).
risky(number_chars, 2).
risky(atom_string, 2).
risky(atom_concat, 3).
risky(sub_atom, 5).
risky(atomic_list_concat, 2).
risky(atomic_list_concat, 3).
risky(upcase_atom, 2).
risky(downcase_atom, 2).
risky(char_type, 2).
risky(code_type, 2).
risky(string_concat, 3).
risky(string_length, 2).
risky(string_chars, 2).
risky(string_codes, 2).
risky(sub_string, 5).
risky(split_string, 4).
