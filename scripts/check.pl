/** <module> Loads all Prolog source and runs check/0, for `make lint`
*/
:- use_module(library(check), [check/0]).
:- use_module(library(prolog_mr/base/precompile), [load_everything/0]).

main :-
    load_everything,
    check.
