name: airports
base_url: https://airports.example
title: Airport Atlas

# Every check runs. `review: none` lets flagged pages out, so that both tools write the same pages.
page_types:
  country:
    source: airports.csv
    group_by: iso_country
    url: "/{{ row.country_name | slug }}/"
    title: "Airports in {{ row.country_name }}"
    description: "Every airport in {{ row.country_name }}, with its runways and radio frequencies."
    template: templates/country.html
    review: none

  airport:
    source: airports.csv
    key: ident
    parent: {type: country, column: iso_country}
    url: "{{ parent.url }}{{ row.name | slug }}/"
    title: "{{ row.name }} ({{ row.ident }})"
    description: "Position, runways and radio frequencies of {{ row.name }}, {{ row.country_name }}."
    template: templates/airport.html
    partition_by: continent
    review: none
