# WordPress, for plugins and themes.
language: php

aliases:
  wpdb: ["?.{$wpdb,wpdb}", $GLOBALS.wpdb]
  Request: [WP_REST_Request]

meanings:
  exit:
    - "{wp_die,wp_send_json,wp_send_json_error,wp_send_json_success}"
  keep:
    - "{wp_unslash,stripslashes_deep,wp_normalize_path,trailingslashit,untrailingslashit}(0)"
  strip_tags:
    - "{sanitize_text_field,sanitize_textarea_field,wp_strip_all_tags,wc_clean}(0)"
  same:
    - apply_filters(1)
    - "{add,remove}_query_arg(last)"
  fresh:
    - "{shortcode_atts,wp_parse_args}(0..)"
  number:
    - "{absint,wp_create_nonce,wp_verify_nonce,wp_insert_post,wp_insert_user,checked,selected,disabled,date_i18n,wp_date}"
  opaque:
    - get_{option,site_option,transient,post,posts,post_meta,user_meta,user_by,userdata,term,terms,term_by,permalink,bloginfo}
    - "{get_the_*,get_post_*,wp_get_*,wc_get_*,wp_upload_dir,wp_handle_upload,WP_Query,wp_cache_get}"

sources:
  - api:
      - Request.get_{param,params,json_params,query_params,body_params,body,header}
      - WP_REST_Request
      - get_query_var

sanitisers:
  - api:
      - sanitize_{key,title,title_with_dashes,html_class,hex_color,file_name,mime_type,sql_orderby}
      - wp_parse_id_list
  - families: [sql]
    api: [wpdb.prepare]
  - families: [xss]
    api:
      - esc_{html,attr,url,url_raw,js,textarea,xml,html__,attr__,html_x,attr_x}
      - wp_{kses,kses_post,kses_data,json_encode,nonce_url}
      - sanitize_{email,user,url}
      - tag_escape
  - families: [redirect, ssrf]
    api:
      - "{wp_validate_redirect,wp_http_validate_url,admin_url,home_url,network_admin_url,wp_login_url}"

guards:
  - families: [path]
    safe_if: falsy
    api: [validate_file]
  - families: [ssrf]
    api: [wp_http_validate_url]

rules:
  - id: php.sql.wpdb
    family: sql
    sinks:
      - wpdb.{query,get_results,get_row,get_var,get_col,prepare}(0)
    bad:
      - <?php global $wpdb; $wpdb->get_row("SELECT * FROM orders WHERE id = " . $_GET['id']);
    good:
      - <?php global $wpdb; $wpdb->get_row($wpdb->prepare('SELECT * FROM orders WHERE id = %d', $_GET['id']));

  - id: php.redirect.wordpress
    family: redirect
    sinks:
      - wp_redirect(0)
    bad:
      - <?php wp_redirect($_GET['next']);
    good:
      - <?php wp_safe_redirect($_GET['next']);

  - id: php.xss.wordpress
    family: xss
    sinks:
      - "{wp_die,_e}(0)"
    bad:
      - <?php wp_die('No such page ' . $_GET['page']);
    good:
      - <?php wp_die('No such page ' . esc_html($_GET['page']));

  - id: php.path.wordpress
    family: path
    sinks:
      - "{wp_delete_file,load_template}(0)"
      - ?.$wp_filesystem.{get_contents,put_contents,delete}(0)
    bad:
      - <?php wp_delete_file(WP_CONTENT_DIR . '/' . $_POST['file']);
    good:
      - <?php wp_delete_file(WP_CONTENT_DIR . '/' . sanitize_file_name($_POST['file']));
