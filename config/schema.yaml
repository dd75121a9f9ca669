# Every setting, with its default. docs/configuration.md explains them.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  results:
    description: the folder for the output
    $ref: "#/$defs/text"
    default: results
  data_dir:
    description: the folder for downloads; a file that is already there is used as it is
    $ref: "#/$defs/text"
    default: resources/downloads
  seed:
    description: fixes every random choice
    type: integer
    default: 1
  batch_seconds:
    description: about how long one job of topologies or replicates should take
    type: number
    exclusiveMinimum: 0
    default: 30
  studies:
    description: the simulation studies to run, each with its replicates per setting
    type: object
    additionalProperties: false
    properties:
      admixture: {$ref: "#/$defs/replicates"}
      felsenstein: {$ref: "#/$defs/replicates"}
      recombination: {$ref: "#/$defs/replicates"}
    default: {}
  replication:
    description: compare the results with the source papers; needs the datasets of papers.yaml
    type: boolean
    default: false
  datasets:
    description: the datasets, by name
    type: object
    propertyNames: {$ref: "#/$defs/text"}
    additionalProperties: {$ref: "#/$defs/dataset"}
    default: {}

$defs:
  text: {type: string, minLength: 1}
  names: {type: array, items: {$ref: "#/$defs/text"}, uniqueItems: true}
  site: {type: integer, minimum: 1}
  replicates: {type: integer, minimum: 1, maximum: 10000000}
  age: {type: number, exclusiveMinimum: 0}
  sha256: {type: string, pattern: "^[0-9a-f]{64}$"}

  dataset:
    type: object
    additionalProperties: false
    properties:
      alignment:
        description: an alignment, or a folder with one alignment per locus
        $ref: "#/$defs/text"
      distances:
        description: a distance matrix in place of an alignment
        examples: [distances.phy]
        $ref: "#/$defs/text"
      download:
        description: where to fetch the alignment from
        $ref: "#/$defs/download"
      alphabet:
        description: what the sequences are
        enum: [auto, dna, protein]
        default: auto
      codon_start:
        description: the site of the first whole codon, or that site within each coding locus
        examples: [1]
        type: [integer, object]
        minimum: 1
        propertyNames: {$ref: "#/$defs/text"}
        additionalProperties: {$ref: "#/$defs/site"}
      genetic_code:
        description: NCBI's number for the code, used to check the reading frame
        enum: [1, 2, 3, 4, 5, 6, 9, 10, 11, 12, 13, 14, 15, 16, 21, 22, 23, 24, 25, 26, 29, 30, 33]
        default: 1
      partitions:
        description: the loci, as NEXUS character sets or a RAxML partition file
        examples: [genes.nex]
        $ref: "#/$defs/text"
      analyse:
        description: the subsets that get trees
        $ref: "#/$defs/names"
        minItems: 1
        default: [all]
      outgroup:
        description: one taxon or several
        examples: [[Taxon_A]]
        $ref: "#/$defs/names"
        default: []
      exclude:
        description: taxa to leave out
        examples: [[Taxon_B]]
        $ref: "#/$defs/names"
        default: []
      trees:
        description: further topologies to score and test
        examples: [rivals.nwk]
        $ref: "#/$defs/text"
      fixed_tree:
        description: use this topology, and search for none
        examples: [known.nwk]
        $ref: "#/$defs/text"
      stages:
        description: what to run; a stage brings in those that it needs
        type: array
        items:
          enum: [symmetry, likelihood, model_test, parsimony, distance, clock, admixture]
        default: [symmetry, likelihood, model_test, parsimony, distance]
      pairs:
        description: whose pairs of taxa are listed in symmetry/pairs.tsv
        enum: [main, all]
        default: main
      rates:
        description: how rates vary among sites
        enum: [gamma, invariant, equal]
        default: gamma
      split:
        description: which sites get a model of their own
        enum: [auto, none, loci]
        default: auto
      searches:
        description: the number of likelihood searches, above eight taxa
        type: integer
        minimum: 1
        maximum: 1000
        default: 4
      bootstrap:
        description: replicates of the parametric bootstrap
        type: integer
        minimum: 0
        maximum: 100000
        default: 99
      support:
        description: bootstrap replicates for the NJ and Fitch trees
        type: integer
        minimum: 0
        maximum: 10000
        default: 100
      unknown:
        description: what probability parsimony does with N, ? and gaps
        enum: [ignore, uniform]
        default: ignore
      gaps:
        description: what a gap is to Fitch and Sankoff parsimony
        enum: [missing, state]
        default: missing
      moves:
        description: the rearrangements of the Fitch and Sankoff searches
        enum: [nni, spr, tbr]
        default: tbr
      costs:
        description: Sankoff's costs, as a table or as {transition, transversion}
        examples: [{transition: 2, transversion: 5}]
        type: [string, object]
        additionalProperties: false
        required: [transition, transversion]
        properties:
          transition: {type: number, minimum: 0}
          transversion: {type: number, minimum: 0}
      dates:
        description: a table of the taxa's sampling dates, for the clock stage
        examples: [dates.tsv]
        $ref: "#/$defs/text"
      paralogues:
        description: the taxa of each of two gene copies, between which the root lies
        examples: [[[A_1, B_1], [A_2, B_2]]]
        type: array
        minItems: 2
        maxItems: 2
        items: {$ref: "#/$defs/names", minItems: 1}
      ages:
        description: ages for rate smoothing, each of the last ancestor of some taxa
        examples: [[{taxa: [Taxon_A, Taxon_C], age: 6.5}]]
        type: array
        items:
          type: object
          additionalProperties: false
          required: [taxa]
          minProperties: 2
          properties:
            taxa: {$ref: "#/$defs/names", minItems: 2}
            age: {$ref: "#/$defs/age"}
            min: {$ref: "#/$defs/age"}
            max: {$ref: "#/$defs/age"}
      mixtures:
        description: suspected mixtures, each with its two sources; otherwise all triples are scanned
        examples: [{Hybrid: [Parent_A, Parent_B]}]
        type: object
        propertyNames: {$ref: "#/$defs/text"}
        additionalProperties: {$ref: "#/$defs/names", minItems: 2, maxItems: 2}
      intercept:
        description: let a constant be added to a mixture's distances
        type: boolean
        default: false

  download:
    type: object
    additionalProperties: false
    required: [file, url, sequences]
    properties:
      file: {$ref: "#/$defs/text"}
      url: {type: string, pattern: "^https?://"}
      sha256: {$ref: "#/$defs/sha256"}
      sequences:
        type: object
        minProperties: 2
        propertyNames: {$ref: "#/$defs/text"}
        additionalProperties:
          type: object
          additionalProperties: false
          required: [sha256]
          dependentRequired: {accession: [start, end]}
          properties:
            record: {$ref: "#/$defs/text"}
            accession: {$ref: "#/$defs/text"}
            start: {$ref: "#/$defs/site"}
            end: {$ref: "#/$defs/site"}
            sha256: {$ref: "#/$defs/sha256"}
