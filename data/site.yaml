name: airports
base_url: https://airports.example
title: Airport Atlas
layout: templates/layout.html
home: {template: templates/home.html}
vars:
  data_date: October 2022
  labels:
    related: More to explore
    home_description: >-
      Codes, runways, elevations and radio frequencies of the world's large and medium airports
      with scheduled flights, by continent and country.

page_types:
  continent:
    source: airports.csv
    group_by: country_continent
    order_by: [name, ident]
    columns: {elevation_ft: integer, longest_runway_ft: integer}
    url: "/{{ row.country_continent_name | slug }}/"
    title: "Airports in {{ row.country_continent_name }}"
    description: >-
      {{ rows | length | thousands }} airports with scheduled flights in
      {{ rows | map(attribute='iso_country') | unique | list | length }} countries and territories
      of {{ row.country_continent_name }}: where most of them are, and the longest runways.
    template: templates/continent.html
    structured_data:
      "@type": CollectionPage
      name: "Airports in {{ row.country_continent_name }}"
    partition_by: page

  country:
    source: airports.csv
    group_by: iso_country
    order_by: [name, ident]
    columns: {elevation_ft: integer, longest_runway_ft: integer}
    parent: {type: continent, column: country_continent}
    url: "{{ parent.url }}{{ row.country_name | slug }}/"
    title: "Airports in {{ row.country_in_sentence }}"
    description: >-
      {% if rows | length == 1 %}{{ row.name }} is the one large or medium airport
      {%- else %}Compare the {{ rows | length }} large or medium airports{% endif %}
      with scheduled flights in {{ row.country_in_sentence }}
      {%- if rows | length > 1 %} by code, runway length and elevation{% endif %}.
    template: templates/country.html
    structured_data:
      "@type": CollectionPage
      name: "Airports in {{ row.country_in_sentence }}"

  airport:
    source: airports.csv
    key: ident
    columns:
      elevation_ft: integer
      longest_runway_ft: integer
      latitude_deg: number
      longitude_deg: number
      runways_json: json
      frequencies_json: json
    require: [name, latitude_deg, longitude_deg]
    parent: {type: country, column: iso_country}
    url: "{{ parent.url }}{{ row.name | slug }}/"
    # The code makes a title unique; an airport that changed its identifier can be listed twice, so
    # it shows both. The place is added when it fits in 60 characters.
    title: >-
      {%- set other_ident = row.ident if row.ident.isalpha() and row.ident != row.gps_code else none -%}
      {%- set code = [row.iata_code, other_ident] | select | unique | join("/") or row.ident -%}
      {%- set room = 57 - code | length -%}
      {%- set name = row.name if row.name | length <= room
            else row.name.split(" / ")[0] | replace("International", "Intl") -%}
      {%- set title = name | truncate(room, end="…", leeway=0) ~ " (" ~ code ~ ")" -%}
      {%- set place = row.municipality if row.municipality and row.municipality not in name
            else row.country_name -%}
      {{ title }}{% if (title ~ place) | length <= 58 %}, {{ place }}{% endif %}
    description: >-
      {%- set text = row.name ~ " (" ~ row.ident ~ "), " ~ row.country_name ~ ": location"
            ~ (", elevation" if row.elevation_ft is not none else "")
            ~ (", radio frequencies" if row.frequencies_json else "") ~ " and codes." -%}
      {%- set more = " Longest runway: " ~ row.longest_runway_ft | thousands ~ " ft."
            if row.longest_runway_ft else " Served by scheduled flights." -%}
      {{ text }}{% if (text ~ more) | length <= 160 %}{{ more }}{% endif %}
    template: templates/airport.html
    structured_data:
      "@type": Airport
      name: "{{ row.name }}"
      iataCode: "{{ row.iata_code }}"
      address:
        "@type": PostalAddress
        addressLocality: "{{ row.municipality }}"
        addressCountry: "{{ row.iso_country }}"
      geo:
        "@type": GeoCoordinates
        latitude: "{{ row.latitude_deg | round(5) }}"
        longitude: "{{ row.longitude_deg | round(5) }}"
    priority: "10 if row.type == 'large_airport' else 0"
    partition_by: continent
    checks:
      thin_content: {min_words: 12}
