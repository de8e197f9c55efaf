<?php
// Stands in for Rank Math: its own tags and sitemap, and a buffer that it ends late in the head.
add_filter('wp_sitemaps_enabled', '__return_false');
add_action('wp', function () {
    remove_all_filters('wp_robots');
    ob_start();
});
add_action('wp_head', function () {
    remove_action('wp_head', 'rel_canonical');
    echo '<meta name="description" content="Theirs"/>', "\n";
    echo '<meta name="robots" content="follow, index, max-snippet:-1"/>', "\n";
    echo '<link rel="canonical" href="', get_permalink(), '" />', "\n";
}, 1);
add_action('wp_head', function () {
    echo preg_replace('~<title>.*?</title>~', '<title>Rewritten</title>', ob_get_clean());
}, 9999);
add_action('parse_request', function () {
    if ($_SERVER['REQUEST_URI'] === '/page-sitemap.xml') {
        global $wpdb;
        foreach ($wpdb->get_results("SELECT ID FROM $wpdb->posts WHERE post_type = 'page'") as $row) {
            $entry = apply_filters('rank_math/sitemap/entry', ['loc' => get_permalink($row->ID)], 'post', $row);
            echo $entry ? "<loc>{$entry['loc']}</loc>" : '';
        }
        exit;
    }
});
