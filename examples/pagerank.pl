% Ten rounds of PageRank over a CSV file of links, From,To. A page without links passes nothing on.
%
%     swipl examples/pagerank.pl FILE

:- use_module(library(prolog_mr)).
:- initialization(main, main).

:- dynamic links/2.                     % Page, Targets: every worker and rank sees these facts

link(row(From, To), From-To).
link(row(_, To), To-[]).                % A page that is only linked to is a page too.

share(Page-_, Page-0.15).
share(Page-Rank, Target-Share) :-
    links(Page, Targets),
    length(Targets, Count),
    Count > 0,
    Share is 0.85 * Rank / Count,
    member(Target, Targets).

round(_Round, Ranks0, Ranks) :-
    map_reduce_by_key(share, sum_list, Ranks0, Ranks, [partial(true)]).

main([File]) :-
    map_reduce_by_key(link, flatten, csv(File), Pages),
    forall(member(Page-Targets, Pages), assertz(links(Page, Targets))),
    findall(Page-1.0, links(Page, _), Start),
    numlist(1, 10, Rounds),
    foldl(round, Rounds, Start, Ranks),
    forall(member(Page-Rank, Ranks), format("~w\t~6f~n", [Page, Rank])).
