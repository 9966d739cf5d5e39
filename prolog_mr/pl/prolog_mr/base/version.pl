:- module(prolog_mr_version, []).

/** <module> Refusing a SWI-Prolog that is too old

This file is loaded first, and uses nothing that an old release lacks. Its
exception is no error/2 term, so it ends the loading of the whole library.
*/

:- multifile prolog:message//1.

prolog:message(prolog_mr(old_prolog(swi(Major, Minor, Patch, _)))) -->
    [ 'prolog_mr needs SWI-Prolog 9.2 or later, and this is ~w.~w.~w. '-[Major, Minor, Patch],
      'Get a newer one from https://www.swi-prolog.org/Download.html or conda-forge.' ].

:- current_prolog_flag(version, Version),
   (   Version >= 90200
   ->  true
   ;   current_prolog_flag(version_data, Release),
       throw(prolog_mr(old_prolog(Release)))
   ).
