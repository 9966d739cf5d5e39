:- module(prolog_mr_aleph,
          [ accelerate_aleph/0
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('aleph/dialect', [loaded_aleph/1]).
:- use_module('aleph/hooks', [install_hooks/1]).

/** <module> Speed up the Aleph that is already loaded

```
:- consult(aleph_orig).                     % or: use_module(library(aleph))
:- use_module(library(prolog_mr/aleph)).
```

Every command then gives the same result as before, sooner. Aleph's coverage
calls go to the coverage engine, and its operations on sets of examples are
replaced by faster ones.
*/

%!  accelerate_aleph is det.
%
%   Hook into every Aleph in this process. Loading this library does so; call it
%   after loading Aleph later, or again.
%
%   @error no_aleph_loaded if there is none.
%   @error unknown_aleph(Module, Predicate) if it is not one that we recognise.

accelerate_aleph :-
    findall(Aleph, loaded_aleph(Aleph), Alephs),
    (   Alephs == []
    ->  throw(error(no_aleph_loaded, _))
    ;   forall(member(Aleph, Alephs), install_hooks(Aleph))
    ).

:- multifile prolog:error_message//1.

prolog:error_message(no_aleph_loaded) -->
    [ 'There is no Aleph to accelerate. Load it first, or call accelerate_aleph once you have.' ].

:- initialization(accelerate_aleph).
