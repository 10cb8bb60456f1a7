#ifdef __cplusplus
extern "C"
#endif
	int
	words_find(const char *word, int (*found)(int));
