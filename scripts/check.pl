/** <module> Loads all Prolog source and runs check/0, for `make lint`
*/
:- use_module(library(check), [check/0]).
% Through the link in SWI-Prolog's home our files would count as its own, which check/0 skips.
:- use_module('../prolog_mr/pl/prolog_mr/base/precompile', [load_everything/0]).

main :-
    load_everything,
    check.
