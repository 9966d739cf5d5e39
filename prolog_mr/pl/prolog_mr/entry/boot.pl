:- module(prolog_mr_boot, []).

/** <module> Loading the library into a Prolog that Python has started
*/

:- public boot/0.

% With the library loaded already, by swipl, that copy must stay the only one.
boot :-
    (   module_property(prolog_mr, file(Main))
    ->  file_directory_name(Main, Library)
    ;   module_property(prolog_mr_boot, file(Boot)),
        absolute_file_name('../..', Library, [relative_to(Boot), file_type(directory)]),
        asserta(user:file_search_path(library, Library))
    ),
    forall(( File = 'python/callables' ; File = 'entry/jobs' ),
           (   atomic_list_concat([Library, prolog_mr, File], /, Path),
               use_module(Path, [])
           )),
    use_module(user:library(prolog_mr)).
