add_executable(small_cards small_cards.c ../fuzz/pipelines.c)
target_include_directories(small_cards PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(small_cards PRIVATE sweepmill_static)
add_test(NAME small_cards COMMAND small_cards)
