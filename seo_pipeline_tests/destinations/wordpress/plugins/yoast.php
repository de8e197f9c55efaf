<?php
// Stands in for Yoast SEO: the last word on wp_robots, and no canonical on a page that is noindex.
add_filter('wp_sitemaps_enabled', '__return_false');
add_filter('wp_robots', fn($robots) => ['index' => true, 'follow' => true] + $robots, PHP_INT_MAX - 10);
remove_action('wp_head', 'rel_canonical');
add_action('wp_head', function () {
    echo "\t", '<meta name="description" content="Theirs > all" class="yoast-seo-meta-tag" />', "\n";
    if (get_post()->post_name !== 'hidden') {
        echo "\t", '<link rel="canonical" href="', get_permalink(), '" />', "\n";
    }
}, 1);
add_action('parse_request', function () {
    if ($_SERVER['REQUEST_URI'] === '/page-sitemap.xml') {
        foreach (get_pages(['exclude' => apply_filters('wpseo_exclude_from_sitemap_by_post_ids', [])]) as $page) {
            echo '<loc>', get_permalink($page), '</loc>';
        }
        exit;
    }
});
