from support import IDH1, KRAS, TP53, maf, refusal, sql, tsv


def test_mutation_frequency_counts_patients_whose_panel_has_the_gene(ingest, name):
    ttn = "GRCh37 2 179400000 179400000 C T Missense_Mutation TTN _"
    silent = KRAS.replace("Missense_Mutation", "Silent")
    sheet = tsv(
        "sample_id patient_id cancer_type sample_type panel",
        "A1 A X _ _",
        "A2 A X _ _",
        "B B X _ IMPACT341",
        "C C X _ WES",
        "D D X _ _",
        "E E X _ UNHEARD",
        "N N X normal _",
        "Y Y Y _ _",
    )
    calls = maf(
        f"A1 {TP53}",
        f"A2 {TP53}",
        f"A1 {ttn}",
        f"B {TP53}",
        f"B {ttn}",
        f"E {TP53}",
        f"N {TP53}",
        f"Y {silent}",
    )
    ingest({"s.tsv": sheet, "a.maf": "#sequenced_samples: C\n" + calls})
    query = f"SELECT gene, cancer_type, mutated, profiled FROM mutation_frequency WHERE dataset = '{name}' ORDER BY 1, 2"
    assert sql(query) == [("TP53", "X", 2, 3), ("TP53", "Y", 0, 1), ("TTN", "X", 1, 2), ("TTN", "Y", 0, 1)]


def test_a_connection_can_show_an_earlier_release(ingest, name):
    ingest({"a.maf": maf(f"A {IDH1}"), "s.tsv": tsv("sample_id cancer_type", "A LGG")})
    ingest({"a.maf": maf(f"A {KRAS}", f"B {TP53}"), "s.tsv": tsv("sample_id cancer_type", "A GBM")})
    query = f"SELECT gene, cancer_type FROM mutation JOIN sample USING (dataset, sample_id) WHERE dataset = '{name}' ORDER BY 1"
    ((then,),) = sql(f"SELECT created_at FROM release WHERE dataset = '{name}' AND release = 1")
    assert sql(query) == [("KRAS", "GBM"), ("TP53", None)]
    assert sql(f"SET primarysite.release = '{name}@1'; {query}") == [("IDH1", "LGG")]
    assert sql(f"SET primarysite.as_of = '{then}'; {query}") == [("IDH1", "LGG")]
    assert sql(f"SET primarysite.as_of = '2001-01-01'; {query}") == []
    assert "which is no release" in refusal("sql", f"SET primarysite.release = '{name}@9'; {query}")


def test_patients_have_their_survival_even_from_a_later_sheet(ingest, name):
    ingest({"s.tsv": tsv("sample_id patient_id", "A P")})
    ingest({"p.tsv": tsv("PATIENT_ID OS_MONTHS OS_STATUS SEX", "P 12 1:DECEASED Male")})
    assert sql(f"SELECT survival_days, survival_event FROM patient WHERE patient_key = '{name}:P'") == [
        (365.2, True)
    ]
    assert sql(f"SELECT sex FROM sample WHERE dataset = '{name}'") == [("male",)]
