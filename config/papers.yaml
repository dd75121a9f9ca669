# Everything that the source papers analysed. Two alignments are downloaded into `data_dir`.
replication: true

studies:
  admixture: 50000
  felsenstein: 50
  recombination: 300

datasets:
  irbp:
    alignment: ../resources/irbp.fasta
    codon_start: 2
    outgroup: [Marsupial_Mole, Wombat]

  # These two are too short for the general model.
  weng_example1:
    alignment: ../resources/weng_example1.fasta
    stages: [symmetry, parsimony, distance]
    unknown: uniform
  rrna_5s:
    alignment: ../resources/rrna_5s.fasta
    stages: [symmetry, parsimony, distance]
    costs: {transition: 2, transversion: 5}

  hominoid:
    codon_start: 1
    genetic_code: 2
    analyse: [pos12]
    outgroup: Msyl
    rates: equal
    split: none
    bootstrap: 1000
    download:  # mitochondrial ND5, cut from the RefSeq genomes
      file: hominoid_nd5/alignment.fasta
      url: https://eutils.ncbi.nlm.nih.gov/entrez/eutils/efetch.fcgi
      sequences:
        Hsap:  # Homo sapiens
          accession: NC_001807.4
          start: 12338
          end: 14146
          sha256: ef9d00980d1c22f20c7b28da326175cd80637039a7a92ab709b9a6dc0f95d8e8
        Ggor:  # Gorilla gorilla
          accession: NC_001645.1
          start: 11759
          end: 13567
          sha256: 9a8c215c22d3fcbbaa6167e99fd30bd29a0c6d3dfb622bb79fd88071ccea285f
        Ptro:  # Pan troglodytes
          accession: NC_001643.1
          start: 11755
          end: 13563
          sha256: d7cf71470a40e2ac0c42fd9b816c8bbcd2144ed65fdc333c9ab30b6e8c687c4d
        Ppan:  # Pan paniscus
          accession: NC_001644.1
          start: 11756
          end: 13564
          sha256: b7c35ea869e7dab84d7f260689df4a4d5b4cff26e9f840a3688b9f4bedfe15b0
        Ppyg:  # Pongo pygmaeus
          accession: NC_001646.1
          start: 11781
          end: 13589
          sha256: 89e49f99a82d4c814c2675a27db05a72749169bd7f86b0077dfbc81ba7b6bf3a
        Hlar:  # Hylobates lar
          accession: NC_002082.1
          start: 11757
          end: 13565
          sha256: fe33e259eb18686d6c422aca83cc0531692be2180db2a7a78932e28f15e5826d
        Msyl:  # Macaca sylvanus
          accession: NC_002764.1
          start: 11804
          end: 13612
          sha256: dce7cbf7dcee265c49ce91a5391e45d5d9018cb4b28e251b6e5c178ecb6300f0

  bacteria:
    outgroup: Apyr
    rates: equal
    split: none
    bootstrap: 1000
    download:  # 16S rRNA, as distributed with Lars Jermiin's program Homo
      file: bacteria_16s/alignment.fasta
      url: https://raw.githubusercontent.com/lsjermiin/Homo.v2.1/fb09e7009f98b0acdf86a94ae9355a4418408648/bacteria_16SrRNA.fst
      sha256: 73c56a28740d29ebcc535d19f8eedee20f30a5bce31bc0d14ba6b5fa642ab682
      sequences:
        Apyr:
          record: Aquifex
          sha256: 9ecd0858046816575082a51cdbf33ff369ea676a37977e040cff4a837dc6bb29
        Tmar:
          record: Thermotoga
          sha256: 239f94a6334bee156a563d067093c664ce6016c2fb12a74fad99132fa734665c
        Bsub:
          record: Bacillus
          sha256: 8f75635c3f30a762e1c6f211e2031ec382f9ed7d2dd18f5296ad1bdd39b1b8fe
        Drad:
          record: Deinococcus
          sha256: a1ab98621b4a34f597f833e9c6ea0ab100300ba7c51a44ff7f20d8b4dc14af2e
        Tthe:
          record: Thermus
          sha256: 454317cc28f5a9811fd54b5be6b360980284269495c079f79a89a10763dad16f
