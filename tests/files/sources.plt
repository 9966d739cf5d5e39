:- use_module(library(plunit)).
:- use_module(library(prolog_mr/files/parts)).

/** <module> What the readers of file_parts/3 give, however a file is cut */

items(Source, Items) :-
    file_parts(Source, 4, Parts),
    findall(Item,
            ( member(part(_, Reader), Parts), call(Reader, Block), member(Item, Block) ),
            Items).

with_directory(Directory, Goal) :-
    setup_call_cleanup(( tmp_file(sources, Directory), make_directory(Directory) ),
                       once(Goal),
                       delete_directory_and_contents(Directory)).

% Content is text, or bytes(Text) for one byte a character. A name that ends in .gz is compressed.
save(Directory, Name, Content, Path) :-
    directory_file_path(Directory, Name, Path),
    file_directory_name(Path, Parent),
    make_directory_path(Parent),
    (   Content = bytes(Text)
    ->  Encoding = octet
    ;   Text-Encoding = Content-utf8
    ),
    (   file_name_extension(_, gz, Name)
    ->  gzopen(Path, write, Out)
    ;   open(Path, write, Out)
    ),
    set_stream(Out, encoding(Encoding)),
    call_cleanup(write(Out, Text), close(Out)).

read_as(Format, Name, Content, Items) :-
    with_directory(Directory,
                   (   save(Directory, Name, Content, Path),
                       Format =.. [Kind|Options],
                       Source =.. [Kind, Path|Options],
                       items(Source, Items)
                   )).

complaint(Format, Content, Line, Message) :-
    catch(( read_as(Format, data, Content, _), fail ), Error, true),
    Error = error(syntax_error(_), file(Path, Line, _, _)),
    file_base_name(Path, data),
    message_text(Error, Message).

message_text(Error, Text) :-
    phrase(prolog:translate_message(Error), Lines),
    with_output_to(string(Text), print_message_lines(current_output, '', Lines)).

repeated(Count, Text, Repeated) :-
    findall(Text, between(1, Count, _), Texts),
    atomics_to_string(Texts, Repeated).

random_text(Alphabet, Most, Text) :-
    random_between(0, Most, Length),
    findall(Char, ( between(1, Length, _), random_member(Char, Alphabet) ), Chars),
    string_chars(Text, Chars).

joined(Texts, Separator, Text) :-
    atomic_list_concat(Texts, Separator, Atom),
    atom_string(Atom, Text).

:- begin_tests(lines).

case("", []).
case("\n", [""]).
case("a", ["a"]).
case("a\n\n b \n", ["a", "", " b "]).
case("a\n\n", ["a", ""]).
case("\uFEFFa\r\n\r\nb\r\n", ["a", "", "b"]).
case("\uFEFF", []).
case("a\rb\r", ["a", "b"]).
case("a\rb\nc", ["ab", "c"]).
case("\0\a\0\b\0\\n\0\", ["\0\a\0\b\0\", "\0\"]).
case("caf\u00e9\n\U0001F600\uFFFD", ["caf\u00e9", "\U0001F600\uFFFD"]).

test(small, [forall(( case(Text, Expected), member(Name, [a, 'a.gz']) )), Lines == Expected]) :-
    read_as(lines, Name, Text, Lines).

test(any_cut, [forall(( member(Newline-Most-Count, ["\n"-3-90000, "\r\n"-60-6000, "\r"-60-6000,
                                                    "\n"-150000-4]),
                        member(Name, [a, 'a.gz']) )),
               true(Lines == Expected)]) :-
    set_random(seed(Most)),
    findall(Line, ( between(1, Count, _), random_text([a, ' ', '\u00e9', '\u20ac'], Most, Line) ),
            Expected),
    append(Expected, [""], Ended),
    joined(Ended, Newline, Text),
    read_as(lines, Name, Text, Lines).

test(line_ends_on_every_boundary, [forall(member(Width, [0, 1, 3])), Count == 140000]) :-
    repeated(Width, "x", Line),
    string_concat(Line, "\n", Ended),
    repeated(140000, Ended, Text),
    read_as(lines, a, Text, Lines),
    sort(Lines, [Line]),
    length(Lines, Count).

test(large_files_have_several_parts) :-
    repeated(50000, "a,\"b\nc\"\n", Text),
    with_directory(Directory,
                   (   save(Directory, a, Text, Path),
                       file_parts(lines(Path), 2, [_, _, _|_]),
                       file_parts(csv(Path), 2, [_, _, _|_])
                   )).

test(not_utf8, [forall(member(Bad, ["caf\xe9\", "\xff\\xfe\a\0\", "\xc3\"])), Line == 40001]) :-
    repeated(40000, "fine\n", Good),
    string_concat(Good, Bad, Text),
    complaint(lines, bytes(Text), Line, Message),
    once(sub_string(Message, _, _, _, "UTF-8")).

test(truncated_gzip, error(io_error(read, _))) :-
    with_directory(Directory,
                   (   save(Directory, 'a.gz', "some text\n", Whole),
                       read_file_to_string(Whole, Bytes, [encoding(octet)]),
                       sub_string(Bytes, 0, _, 6, Cut),
                       save(Directory, cut, bytes(Cut), Path),
                       items(lines(Path), _)
                   )).

:- end_tests(lines).

:- begin_tests(paths).

found(Specs, Lines) :-
    with_directory(Directory,
                   (   forall(member(Name, ['b.txt', 'a.txt', 'c[1].log', '.hidden', 'd [x]/e.txt',
                                            'd [x]/f/g.txt']),
                              save(Directory, Name, Name, _)),
                       maplist(directory_file_path(Directory), Specs, Paths),
                       items(lines(Paths), Lines)
                   )).

test(glob, Lines == ["a.txt", "b.txt"]) :- found(['*.txt'], Lines).
test(list_keeps_order, Lines == ["b.txt", "a.txt", "b.txt"]) :- found(['b.txt', '?.txt'], Lines).
test(literal_name_wins, Lines == ["c[1].log"]) :- found(['c[1].log'], Lines).
test(directory, Lines == ["a.txt", "b.txt", "c[1].log"]) :- found(['.'], Lines).
test(any_depth, Lines == ["a.txt", "b.txt", "d [x]/e.txt", "d [x]/f/g.txt"]) :-
    found(['**/*.txt'], Lines).
test(no_match, error(existence_error(file, _))) :- found(['a.txt', '*.csv'], _).
test(unbound, error(instantiation_error)) :- items(lines(_), _).

:- end_tests(paths).

:- begin_tests(csv).

case("a,b\n1,2.5\n", [], [row(a, b), row('1', '2.5')]).
case("1,a,\n2.5,,3\n", [], [row(1.0, a, @(none)), row(2.5, '', 3)]).
case("\uFEFF\r\n\"a\r\nb\",c\r\n\r\n1,2\r\n,\r\n", [header(true)], [row(1, 2)]).
case("007,1.50,+1,1e5,0x1F,1r3,1.0Inf,1.5NaN,1_000, 1,-3,0'a", [],
     [row('007', 1.5, '+1', '1e5', '0x1F', '1r3', '1.0Inf', '1.5NaN', '1_000', 1,
          -3, '0\'a')]).
case("\"a,b\",\"say \"\"hi\"\"\",\"\",\"x\n\ny\",\"7\"", [],
     [row('a,b', 'say "hi"', '', 'x\n\ny', 7)]).
case("53.00,-0.50,0.0,1.5e-7,1e-05,2.5E+03,01.02,1.2.3,+1.5, 1.5,2026-01,1E10,1.0e999", [],
     [row(53.0, -0.5, 0.0, 1.5e-7, 1.0e-5, 2500.0, '01.02', '1.2.3', '+1.5', 1.5, '2026-01',
          '1E10', '1.0e999')]).
case("5\" disk,3\"\nb,\"\"\"\"", [], [row('5" disk', '3"'), row(b, '"')]).
case("a;1,5\n", [separator(;)], [row(a, '1,5')]).
case("a;b\n1;1,5\n", [header(true)], [row(1, 1.5)]).
case("a\t1\n", [separator(0'\t)], [row(a, 1)]).
case("sep=;\na;b\n1;2", [header(true)], [row(1, 2)]).
case("Report\n\na,b\n1,2", [skip_lines(2), header(true)], [row(1, 2)]).
case("a\nb,c", [match_arity(false)], [row(a), row(b, c)]).
case("a;b", [separator(','), match_arity(false)], [row('a;b')]).
case("1,a;b\n2,c;d", [], [row(1, 'a;b'), row(2, 'c;d')]).
case("\"a,b", [ignore_quotes(true)], [row('"a', b)]).
case(" 1 , b", [strip(true), functor(r)], [r(1, b)]).
case("1,2", [convert(false)], [row('1', '2')]).
case("a;b\n1;x,y\n", [], [row(a, b), row('1', 'x,y')]).
case("\"a\"\t\"b\"\n", [], [row(a, b)]).
case("Report\nMarch\n\na;b\n1;2\n", [header(true)], [row(1, 2)]).
case("Report,\n,\na,b\n1,2\n", [header(true)], [row(1, 2)]).
case("name\nann\nbob\n", [header(true)], [row(ann), row(bob)]).
case("a, b\n1, 2\n", [header(true)], [row(1, 2)]).
case("a, b\n", [strip(false)], [row(a, ' b')]).
case("", [header(true)], []).

test(small, [forall(case(Text, Options, Expected)), Rows == Expected]) :-
    read_as(csv(Options), a, Text, Rows).

test(tsv, Rows == [row('a,b', 1)]) :-
    read_as(csv, 'a.tsv.gz', "a,b\t1\n", Rows).

test(columns_in_another_order, error(syntax_error(_), file(_, 1, _, _))) :-
    with_directory(Directory,
                   (   save(Directory, 'one.csv', "a,b\n1,2\n", _),
                       save(Directory, 'two.csv', "B,a\n2,1\n", _),
                       items(csv(Directory, [header(true)]), _)
                   )).
test(a_header_in_each_file, Rows == [row(1, 2), row(3, 4)]) :-
    with_directory(Directory,
                   (   save(Directory, a, "x,y\n1,2\n", _),
                       save(Directory, b, "x,y\n3,4\n", _),
                       items(csv(Directory, [header(true)]), Rows)
                   )).

bad("a,b\n\n1,2,3\n", [], 3, "match_arity(false)").
bad("a;b|c\n1;2|3\n", [], 1, "separator(';')").
bad("x;1,5\ny;2,5\n", [], 1, "separator(';')").
bad("a,b\n1,2\n", [separator(;)], 1, "separator(',')").
bad("a,b\n1,2\n3,?\n", [header(true)], 3, "nulls([").
bad("a;b\n1,5;12.000\n", [header(true)], 2, "decimal(',')").
bad("a,b\n1,2\n3,4\n", [], 1, "header(true)").
bad("Report\n1,2\n3,4\n", [header(true)], 2, "skip_lines(N)").
bad("Report,\na,b\nc,d\n", [header(true)], 1, "skip_lines(N)").
bad("a,b\n1,\"2\n3,4\n", [], 2, "never closed").
bad("a,b\n1,\"2\"x\n", [], 2, "ignore_quotes(true)").
bad("a,b\n1,\0\\n", [], 2, "NUL").

test(bad, [forall(bad(Text, Options, Expected, Advice)), Line == Expected]) :-
    complaint(csv(Options), Text, Line, Message),
    once(sub_string(Message, _, _, _, Advice)).

test(line_of_a_late_error, [forall(member(Bad, ["\"x\ny\"\n", "1,\"2\n"])), Line == 60001]) :-
    repeated(30000, "a,\"b\nc\"\n", Good),
    string_concat(Good, Bad, Text),
    complaint(csv, Text, Line, _).

test(unknown_option, error(domain_error(option_of(csv), headers(true)))) :-
    read_as(csv([headers(true)]), a, "a", _).

% Fields that look like records, with or without quotes, and stray quotes between them.
random_field(Most, Field, Written) :-
    (   maybe
    ->  random_member(Alphabet, [[x, '\n', ',', '"'], [x, '\n', ',']]),
        random_text(Alphabet, Most, Text),
        atom_string(Field, Text),
        atomic_list_concat(Pieces, '"', Field),
        atomic_list_concat(Pieces, '""', Doubled),
        format(string(Written), '"~w"', [Doubled])
    ;   random_text([y, '"'], 3, Text),
        atom_concat(y, Text, Field),
        Written = Field
    ).

test(any_cut, [forall(member(Most-Count, [2-30000, 40-8000, 3000-200, 200000-4])),
               Rows == Expected]) :-
    set_random(seed(Count)),
    findall(row(A, B)-Line,
            (   between(1, Count, _),
                random_field(Most, A, First),
                random_field(Most, B, Second),
                format(string(Line), "~w,~w\n", [First, Second])
            ),
            Pairs),
    pairs_keys_values(Pairs, Expected, Lines),
    atomics_to_string(Lines, Text),
    read_as(csv, a, Text, Rows).

:- end_tests(csv).

:- begin_tests(records).

test(terms, [forall(member(Name, [a, 'a.gz'])),
             Terms =@= [p(X, X), 'caf\u00e9', end_of_file, "s"]]) :-
    read_as(terms, Name,
            "\uFEFF% Note.\r\np(X,\r\n X).\r\n\r\ncaf\u00e9. end_of_file. \"s\".", Terms).

test(many_terms, Count == 30000) :-
    repeated(30000, "fact(1).\n", Text),
    read_as(terms, a, Text, Terms),
    length(Terms, Count).

test(bad_term, Line == 3) :-
    complaint(terms, "a.\n\nb c.\n", Line, _).

test(jsonl, Pairs == [a-[1, "\u00e9"], b-null]) :-
    read_as(jsonl, a, "\uFEFF{\"a\": [1, \"\\u00e9\"], \"b\": null}\r\n \r\n2", [Dict, 2]),
    dict_pairs(Dict, _, Pairs).

test(bad_json, [forall(member(Bad, ["{\"a\":", "{} {}", "nope", "\"\\ud800\"", "-"])),
                Line == 3]) :-
    string_concat("{}\n\n", Bad, Text),
    complaint(jsonl, Text, Line, _).

:- end_tests(records).
