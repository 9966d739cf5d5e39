:- module(prolog_mr_interpreter,
          [ package_directory/1,        % -Directory
            package_python/1            % -Program
          ]).
:- use_module(ownership, [library_directory/1]).

/** <module> Finding the Python that the package is installed in
*/

%!  package_directory(-Directory:atom) is det.
%
%   Directory is the Python package that holds this library.

package_directory(Package) :-
    library_directory(Library),
    (   read_link(Library, _, Target)
    ->  true
    ;   Target = Library
    ),
    file_directory_name(Target, Package).

%!  package_python(-Program) is det.
%
%   Program is for process_create/3. docs/clusters.md gives the order.

package_python(Program) :-
    getenv('PROLOG_MR_PYTHON', Program),
    Program \== '',
    !.
package_python(Program) :-
    package_directory(Package),
    atomic_list_concat(Parts, /, Package),
    environment_python(Parts, ProgramParts),
    atomic_list_concat(ProgramParts, /, Program),
    exists_file(Program),
    !.
package_python(Program) :-
    library_directory(Link),
    atom_concat(Link, '.python', Record),
    exists_file(Record),
    !,
    setup_call_cleanup(open(Record, read, In, [encoding(utf8)]),
                       read_string(In, "\n", "\r", _, Line),
                       close(In)),
    atom_string(Program, Line).
package_python(path(python3)).

environment_python([_Lib, Python, 'site-packages', prolog_mr], [bin, Python]).
environment_python([Part|Parts], [Part|Program]) :-
    environment_python(Parts, Program).
