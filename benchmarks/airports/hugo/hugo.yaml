baseURL: https://airports.example/
title: Airport Atlas
disableKinds: [taxonomy, term, rss]
enableRobotsTXT: true
timeout: 30m
pagination: {pagerSize: 100, disableAliases: true}
